"""Running a pretrained model on sentences, each of which has some words marked."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from prepablate_engine.extras import import_extra
from prepablate_engine.features.embeddings.hub import EXTRA, PURPOSE, ModelFiles
from prepablate_store.errors import SettingError

# No more than any common model takes, and far more context than a preposition needs.
MAX_TOKENS = 256
BATCH_TOKENS = {"cpu": 1536, "cuda": 16384, "mps": 4096}


class Marked(NamedTuple):
    text: str
    spans: tuple[tuple[int, int], ...]
    """Where each marked part starts and ends, in characters."""


class Batch(NamedTuple):
    places: list[int]
    """Of its sentences, among those that were given."""
    inputs: dict[str, Any]
    is_marked: Any
    """(sentences, tokens)."""


class LanguageModel:
    def __init__(self, files: ModelFiles, *, fills_masks: bool = False) -> None:
        self._files = files
        self._torch = torch = import_extra("torch", EXTRA, PURPOSE)
        transformers = import_extra("transformers", EXTRA, PURPOSE)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.device, dtype = _fastest(torch)
        kind = transformers.AutoModelForMaskedLM if fills_masks else transformers.AutoModel
        safely = {"local_files_only": True, "trust_remote_code": False}
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(files.folder, **safely)
            # A configuration may name an attention kernel, which would be fetched and run.
            network, loading = kind.from_pretrained(
                files.folder,
                dtype=dtype,
                use_safetensors=True,
                attn_implementation="eager",
                output_loading_info=True,
                **safely,
            )
        except Exception as error:
            reason = _first_line(error)
            if "trust_remote_code" in str(error):
                reason = "it needs code of its own, which is never run"
            elif "AutoModelForMaskedLM" in reason:
                reason = "it is no masked language model, as BERT and RoBERTa are"
            raise SettingError(files.setting, f"{files.name} cannot be loaded: {reason}") from error
        # The library would fill in missing weights at random.
        if any("pooler" not in name for name in loading["missing_keys"]):
            use = "fill in a masked word" if fills_masks else "read a sentence"
            raise SettingError(files.setting, f"{files.name} lacks weights that it needs to {use}")
        if not self.tokenizer.is_fast:
            raise SettingError(files.setting, f"{files.name} has no tokenizer.json")
        self.tokenizer.padding_side = "right"
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        positions = getattr(network.config, "max_position_embeddings", None) or 0
        self._most_tokens = min(MAX_TOKENS, positions - 2) if positions > 0 else MAX_TOKENS
        network = network.get_encoder() if network.config.is_encoder_decoder else network
        self.network = network.to(self.device).eval().requires_grad_(False)

    def run(self, batch: Batch, **options: Any) -> Any:
        try:
            return self.network(**batch.inputs, **options)
        except (RuntimeError, ValueError, TypeError, IndexError) as error:
            cause = f"{self._files.name} failed on a sentence: {_first_line(error)}"
            raise SettingError(self._files.setting, cause) from error

    def batches(self, sentences: Sequence[Marked]) -> Iterator[Batch]:
        """Sentences of like length go together, so that little is spent on padding."""
        lengths = [len(self.tokenizer(each.text)["input_ids"]) for each in sentences]
        places: list[int] = []
        for place in sorted(range(len(sentences)), key=lengths.__getitem__):
            if places and (len(places) + 1) * lengths[place] > BATCH_TOKENS[self.device]:
                yield self._batch(places, sentences, lengths)
                places = []
            places.append(place)
        if places:
            yield self._batch(places, sentences, lengths)

    def _batch(self, places: list[int], sentences: Sequence[Marked], lengths: list[int]) -> Batch:
        chosen = [
            self._shortened(sentences[at]) if lengths[at] > self._most_tokens else sentences[at]
            for at in places
        ]
        inputs = self.tokenizer(
            [each.text for each in chosen],
            padding=True,
            truncation=True,
            max_length=self._most_tokens,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        starts, ends = inputs.pop("offset_mapping").unbind(dim=2)
        is_marked = self._torch.zeros_like(starts, dtype=bool)
        for row, each in enumerate(chosen):
            for start, end in each.spans:
                is_marked[row] |= (starts[row] < end) & (ends[row] > start)
        return Batch(places, dict(inputs.to(self.device)), is_marked.to(self.device))

    def _shortened(self, sentence: Marked) -> Marked:
        """Without its start, if the first mark would be lost when the end is cut off."""
        offsets = self.tokenizer(sentence.text, return_offsets_mapping=True)["offset_mapping"]
        before = [start for start, end in offsets if 0 < end <= sentence.spans[0][0]]
        cut = before[-self._most_tokens // 2 :][0] if before else 0
        return Marked(sentence.text[cut:], tuple((a - cut, b - cut) for a, b in sentence.spans))


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def _fastest(torch: Any) -> tuple[str, Any]:
    """A device and a precision. Half precision is far slower where the hardware lacks it."""
    if torch.cuda.is_available():
        has_half = torch.cuda.is_bf16_supported(including_emulation=False)
        return "cuda", torch.bfloat16 if has_half else torch.float32
    if torch.backends.mps.is_available():
        return "mps", torch.float32
    has_half = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return "cpu", torch.bfloat16 if has_half else torch.float32

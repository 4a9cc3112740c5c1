"""A preposition's vector: the mean of its tokens over the top third of a model's layers."""

import re
import time
from collections.abc import Sequence
from functools import partial

import numpy as np

from prepablate_engine.data.vectors import Vectors
from prepablate_engine.features.corpora.instance import plain_name
from prepablate_engine.features.embeddings.cache import VectorCache, key_of
from prepablate_engine.features.embeddings.hub import ModelFiles
from prepablate_engine.features.embeddings.model import LanguageModel, Marked
from prepablate_engine.notices import notify
from prepablate_engine.wording import counted
from prepablate_store.errors import SettingError

# Raise this whenever the same model and sentence give another vector.
VERSION = 1
SECONDS_BETWEEN_NOTICES = 30
_BRACKETS = re.compile(r"\[([^\[\]]*\w[^\[\]]*)\]")


def origin_of(files: ModelFiles) -> str:
    """All that decides a sentence's vector, but for the rounding of batches and hardware."""
    return f"{files.digest}-{VERSION}"


def unbracketed(sentences: Sequence[str | None], dataset: str) -> list[Marked | None]:
    """From sentences such as `He sat [on] it`, which may have brackets of their own too.

    The preposition is then told by the dataset's name, or by the sentences that have no others.
    """
    found = [_BRACKETS.findall(each or "") for each in sentences]
    words = plain_name(" ".join([dataset, *(each[0] for each in found if len(each) == 1)]))
    return list(map(partial(_marked, words=set(words.split())), sentences))


def _marked(sentence: str | None, words: set[str]) -> Marked | None:
    if not (sentence and (found := list(_BRACKETS.finditer(sentence)))):
        return None
    own = [each for each in found if set(plain_name(each[1]).split()) <= words] or found[:1]
    text, spans, last = "", [], 0
    for each in own:
        text += sentence[last : each.start()] + each[1]
        spans.append((len(text) - len(each[1]), len(text)))
        last = each.end()
    return Marked(text + sentence[last:], tuple(spans))


def embed(sentences: Sequence[Marked | None], files: ModelFiles) -> Vectors:
    """A row for each sentence, of which one at least is not `None`. Only new ones are computed."""
    cache = VectorCache(origin_of(files))
    keys = {each: key_of(*each) for each in sentences if each}
    found = cache.find(keys.values())
    if new := [each for each, key in keys.items() if key not in found]:
        if found:
            notify(f"The vectors of {counted(len(found), 'sentence')} are in the cache.")
        _compute(new, files, cache)
        found |= cache.find(map(keys.__getitem__, new))
    width = len(np.frombuffer(next(iter(found.values())), "<f4"))
    vectors = np.full((len(sentences), width), np.nan, dtype=np.float32)
    for row, each in enumerate(sentences):
        if each:
            vectors[row] = np.frombuffer(found[keys[each]], "<f4")
    return vectors


def _compute(sentences: Sequence[Marked], files: ModelFiles, cache: VectorCache) -> None:
    """Each batch is stored as it ends, so an interruption loses one at most."""
    model = LanguageModel(files)
    notify(
        f"Running {files.name} on {counted(len(sentences), 'sentence')}, on the "
        f"{'CPU' if model.device == 'cpu' else 'GPU'}. Their vectors are kept in {cache.path}."
    )
    done, last_notice = 0, time.monotonic()
    for batch in model.batches(sentences):
        try:
            # The first of these is the input to the first layer.
            layers = model.network(**batch.inputs, output_hidden_states=True).hidden_states
            top = layers[-max(1, (len(layers) - 1) // 3) :]
            shares = batch.is_marked / batch.is_marked.sum(dim=1, keepdim=True).clamp(min=1)
            summed = sum(layer.float() for layer in top) * shares[:, :, None]
        except (RuntimeError, ValueError, TypeError, IndexError) as error:
            reason = str(error).partition("\n")[0]
            raise SettingError(files.setting, f"{files.name} failed on a text: {reason}") from error
        vectors = (summed.sum(dim=1) / len(top)).cpu().numpy().astype("<f4")
        if not np.isfinite(vectors).all():
            raise SettingError(files.setting, f"{files.name} gives numbers that are not finite")
        keys = (key_of(*sentences[place]) for place in batch.places)
        cache.add({key: vector.tobytes() for key, vector in zip(keys, vectors, strict=True)})
        done += len(vectors)
        if time.monotonic() - last_notice > SECONDS_BETWEEN_NOTICES:
            notify(f"Vectors: {done:,} of {len(sentences):,} sentences.")
            last_notice = time.monotonic()

"""A pretrained model that ranks prepositions for a place in which the word is masked."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from prepablate_engine.choice.prepositions import KNOWN_PREPOSITIONS
from prepablate_engine.data.vectors import Vectors
from prepablate_engine.features.corpora.parser import STRAIGHT_QUOTES
from prepablate_engine.features.embeddings.cache import VectorCache
from prepablate_engine.features.embeddings.hub import find_model
from prepablate_engine.features.embeddings.model import Batch, LanguageModel, Marked
from prepablate_store.errors import SettingError

# Raise this whenever the same model and place give other probabilities.
VERSION = 1
WORDS_ON_EACH_SIDE = 40
# Learners and tokenizers put spaces where the text that models learn from has none.
_STRAY_SPACE = re.compile(r" (?=[,.;:!?]( |$)|n't\b|'(s|m|d|re|ve|ll)\b)")


class MaskedModel:
    """Its probabilities are (places, `KNOWN_PREPOSITIONS`). Other words have the rest of a row."""

    def __init__(self, name: str) -> None:
        self._files = find_model(name, "pretrained")

    @cached_property
    def _model(self) -> LanguageModel:
        return LanguageModel(self._files, fills_masks=True)

    @cached_property
    def _tokens(self) -> list[list[int]]:
        """For each preposition. One that the model spells in pieces has none."""
        tokenizer = self._model.tokenizer
        tokens = [_whole_tokens(tokenizer, word) for word in KNOWN_PREPOSITIONS]
        if not tokenizer.mask_token or sum(map(bool, tokens)) < 2:
            raise SettingError("pretrained", f"{self._files.name} cannot fill in English words")
        return tokens

    @property
    def origin(self) -> str:
        return f"{self._files.digest}-masked-{VERSION}"

    def probabilities(self, places: Sequence[Marked]) -> Vectors:
        found = np.empty((len(places), len(KNOWN_PREPOSITIONS)))
        for rows, chances in self._computed(list(map(_context, places))):
            found[rows] = chances
        return found

    def cached_probabilities(self, places: Sequence[Marked]) -> Vectors:
        contexts = list(map(_context, places))
        return VectorCache(self.origin).vectors(contexts, self._computed, self._files.name)

    def _computed(self, contexts: Sequence[Marked]) -> Iterator[tuple[list[int], Vectors]]:
        tokens, mask = self._tokens, self._model.tokenizer.mask_token
        masked = [
            Marked(text[:at] + mask + text[at:], ((at, at + len(mask)),))
            for text, ((at, _),) in contexts
        ]
        for batch in self._model.batches(masked):
            chances = self._scores(batch).double().softmax(dim=1).numpy()
            yield batch.places, np.column_stack([chances[:, each].sum(axis=1) for each in tokens])

    def _scores(self, batch: Batch) -> Any:
        """(sentences, vocabulary)."""

        def keep_only_masks(_module: Any, _inputs: Any, output: Any) -> None:
            # Scoring the vocabulary at every token would take half as long again.
            states, at = output.last_hidden_state, batch.is_marked.int().argmax(dim=1)
            output.last_hidden_state = states[range(len(states)), at][:, None]

        with self._model.network.base_model.register_forward_hook(keep_only_masks):
            return self._model.run(batch).logits[:, 0].cpu()


def _context(place: Marked) -> Marked:
    """The words around the place, with nothing in it."""
    start, end = place.spans[0]
    before = " ".join(place.text[:start].split(" ")[-WORDS_ON_EACH_SIDE - 1 :])
    after = " ".join(place.text[end:].split(" ")[: WORDS_ON_EACH_SIDE + 1])
    before, after = (
        _STRAY_SPACE.sub("", each.translate(STRAIGHT_QUOTES)) for each in (before, after)
    )
    return Marked(before + after, ((len(before), len(before)),))


def _whole_tokens(tokenizer: Any, word: str) -> list[int]:
    """A word has other tokens with a capital, and with no space before it."""
    spellings = [space + each for space in (" ", "") for each in (word, word.title(), word.upper())]
    found = tokenizer(spellings, add_special_tokens=False)["input_ids"]
    if len(found[0]) != 1:
        return []
    return sorted({tokens[0] for tokens in found if len(tokens) == 1} - {tokenizer.unk_token_id})

"""A preposition's vector: the mean of its tokens over the top third of a model's layers."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from prepablate_engine.data.vectors import Vectors
from prepablate_engine.features.corpora.instance import plain_name
from prepablate_engine.features.embeddings.cache import VectorCache
from prepablate_engine.features.embeddings.hub import find_model
from prepablate_engine.features.embeddings.model import LanguageModel, Marked

# Raise this whenever the same model and sentence give another vector.
VERSION = 1
_BRACKETS = re.compile(r"\[([^\[\]]*\w[^\[\]]*)\]")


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


class Embedder:
    """The model is loaded only once a sentence turns out not to be in the cache."""

    def __init__(self, model: str) -> None:
        self._files = find_model(model, "embeddings")
        self.origin = f"{self._files.digest}-{VERSION}"
        """All that decides a sentence's vector, but for the rounding of batches and hardware."""

    @cached_property
    def _model(self) -> LanguageModel:
        return LanguageModel(self._files)

    def vectors(self, parts: Sequence[Sequence[Marked | None]]) -> list[Vectors]:
        """For each part, a row for each sentence. Some sentence must not be `None`."""
        sentences = [each for part in parts for each in part]
        marked = [each for each in sentences if each]
        found = VectorCache(self.origin).vectors(marked, self._computed, self._files.name)
        vectors = np.full((len(sentences), found.shape[1]), np.nan, dtype=np.float32)
        vectors[[each is not None for each in sentences]] = found
        return np.split(vectors, np.cumsum(list(map(len, parts)))[:-1])

    def _computed(self, sentences: Sequence[Marked]) -> Iterator[tuple[list[int], Vectors]]:
        for batch in self._model.batches(sentences):
            # The first hidden state is the input, and does not count as a layer.
            layers = self._model.run(batch, output_hidden_states=True).hidden_states
            top = layers[-max(1, (len(layers) - 1) // 3) :]
            shares = batch.is_marked / batch.is_marked.sum(dim=1, keepdim=True).clamp(min=1)
            summed = sum(layer.float() for layer in top) * shares[:, :, None]
            yield batch.places, (summed.sum(dim=1) / len(top)).cpu().numpy()

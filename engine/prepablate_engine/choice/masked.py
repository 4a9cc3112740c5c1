"""A pretrained model that ranks prepositions for a place in which the word is masked."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from prepablate_engine.arrays import Floats
from prepablate_engine.choice.prepositions import KNOWN_PREPOSITIONS
from prepablate_engine.features.embeddings.hub import ModelFiles
from prepablate_engine.features.embeddings.model import LanguageModel, Marked
from prepablate_store.errors import SettingError


class MaskedModel:
    def __init__(self, files: ModelFiles) -> None:
        self._model = LanguageModel(files, fills_masks=True)
        tokenizer = self._model.tokenizer
        self._tokens = {
            word: tokens
            for word in KNOWN_PREPOSITIONS
            if (tokens := _whole_tokens(tokenizer, word))
        }
        if not tokenizer.mask_token or len(self._tokens) < 2:
            raise SettingError(files.setting, f"{files.name} cannot fill in English prepositions")
        self.prepositions = list(self._tokens)
        """Those that are one token to the model."""

    def probabilities(self, places: Sequence[Marked]) -> Floats:
        """(places, prepositions). What a row lacks of 1 is the probability of all other words."""
        found = np.empty((len(places), len(self.prepositions)))
        for batch in self._model.batches(list(map(self._masked, places))):
            chances = self._scores(batch.inputs, batch.is_marked).double().softmax(dim=1).numpy()
            sums = [chances[:, tokens].sum(axis=1) for tokens in self._tokens.values()]
            found[batch.places] = np.column_stack(sums)
        return found

    def _masked(self, place: Marked) -> Marked:
        (start, end), mask = place.spans[0], self._model.tokenizer.mask_token
        return Marked(place.text[:start] + mask + place.text[end:], ((start, start + len(mask)),))

    def _scores(self, inputs: dict[str, Any], is_masked: Any) -> Any:
        """(sentences, vocabulary)."""
        network = self._model.network

        def keep_only_masks(_module: Any, _inputs: Any, output: Any) -> None:
            # Scoring the vocabulary at every token would take half as long again.
            states, at = output.last_hidden_state, is_masked.int().argmax(dim=1)
            output.last_hidden_state = states[range(len(states)), at][:, None]

        with network.base_model.register_forward_hook(keep_only_masks):
            return network(**inputs).logits[:, 0].cpu()


def _whole_tokens(tokenizer: Any, word: str) -> list[int]:
    """A word has other tokens with a capital, and with no space before it."""
    spellings = [space + each for space in (" ", "") for each in (word, word.title(), word.upper())]
    found = tokenizer(spellings, add_special_tokens=False)["input_ids"]
    if len(found[0]) != 1:
        return []
    return sorted({tokens[0] for tokens in found if len(tokens) == 1} - {tokenizer.unk_token_id})

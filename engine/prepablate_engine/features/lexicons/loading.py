"""The lexicons of one extraction, each opened when first used."""

from functools import cached_property
from pathlib import Path
from typing import Literal

from prepablate_engine.features.lexicons.framenet import FrameNet
from prepablate_engine.features.lexicons.tables import read_noun_hypernyms, read_verb_patterns
from prepablate_engine.features.lexicons.verbnet import VerbNet
from prepablate_engine.features.lexicons.wordnet import WordNet, find_wordnet
from prepablate_engine.settings import Extraction
from prepablate_store.errors import SettingError

LexiconName = Literal["wordnet", "verbnet", "framenet", "cpa", "oxford"]
"""Each is also the option that says where the lexicon is."""


class Lexicons:
    def __init__(self, extraction: Extraction) -> None:
        self._extraction = extraction

    def lacks(self, name: LexiconName) -> bool:
        """WordNet is never simply left out: it is found, or its absence is an error."""
        return name != "wordnet" and getattr(self._extraction, name) is None

    def open(self, name: LexiconName) -> None:
        getattr(self, name)

    @cached_property
    def wordnet(self) -> WordNet:
        return find_wordnet(self._extraction.wordnet)

    @cached_property
    def verbnet(self) -> VerbNet:
        return VerbNet(self._path("verbnet"))

    @cached_property
    def framenet(self) -> FrameNet:
        return FrameNet(self._path("framenet"))

    @cached_property
    def cpa(self) -> dict[tuple[str, str], set[str]]:
        """Patterns by verb and preposition."""
        return read_verb_patterns(self._path("cpa"))

    @cached_property
    def oxford(self) -> dict[str, set[str]]:
        """Direct hypernyms by noun."""
        return read_noun_hypernyms(self._path("oxford"))

    def _path(self, name: LexiconName) -> Path:
        if self.lacks(name):
            raise SettingError(name, "a selected extractor needs this lexicon")
        return Path(getattr(self._extraction, name))

"""Checking each preposition of a file against a ranker."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from prepablate_engine.choice.cases import case_at
from prepablate_engine.choice.corpus import read_sentences
from prepablate_engine.choice.ranker import Ranker
from prepablate_engine.choice.sites import find_sites
from prepablate_engine.choice.text import column_of
from prepablate_engine.features.lexicons.wordnet import WordNet

BATCH_SITES = 2000


@dataclass(frozen=True)
class Suggestion:
    preposition: str
    probability: float


@dataclass(frozen=True)
class CheckedUse:
    file: str
    line: int | None
    column: int
    """In characters, from 1."""
    identifier: str
    sentence: str
    """With the preposition in square brackets."""
    written: str
    probability: float | None
    """`None` if the model has no class for it. Then it is never flagged."""
    flagged: bool
    suggestions: list[Suggestion]
    """All the model's prepositions, the most probable first."""


def check_file(
    path: Path, ranker: Ranker, wordnet: WordNet, threshold: float | None = None
) -> Iterator[CheckedUse]:
    """Each use of a preposition, in order. A `threshold` replaces the ranker's own."""
    sites = (site for sentence in read_sentences(path) for site in find_sites(sentence))
    while batch := list(islice(sites, BATCH_SITES)):
        cases = [case_at(site, wordnet) for site in batch]
        for site, case, row in zip(batch, cases, ranker.probabilities(cases), strict=True):
            chances = dict(zip(ranker.prepositions, row.tolist(), strict=True))
            limit = ranker.thresholds[case.scheme] if threshold is None else threshold
            yield CheckedUse(
                str(path),
                site.preposition.line,
                column_of(site.preposition),
                case.identifier,
                case.text,
                case.written,
                *judged(case.written, chances, limit),
            )


def judged(
    written: str, chances: Mapping[str, float], threshold: float
) -> tuple[float | None, bool, list[Suggestion]]:
    """The written word's probability, whether to flag it, and all the words from the likeliest.

    The likeliest word is never flagged.
    """
    ranked = sorted(chances, key=lambda word: -chances[word])
    suggestions = [Suggestion(word, float(chances[word])) for word in ranked]
    if written not in chances:
        return None, False, suggestions
    own = float(chances[written])
    return own, own < min(threshold, suggestions[0].probability), suggestions

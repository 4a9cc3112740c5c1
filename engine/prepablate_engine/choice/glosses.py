"""WordNet's definitions and examples as more text to learn from.

They hold ten times the prepositions of a small treebank, but no parses, so only words count.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache

from prepablate_engine.choice.cases import NEAREST_WORDS, Case
from prepablate_engine.choice.features import NONE, folded

STEM_LETTERS = 5
_TOKEN = re.compile(r"\w+|'\w+|[^\w\s\"]")

Use = tuple[str, Sequence[str], Sequence[str]]
"""A preposition, and the words before and after it, nearest first."""


def uses_in(glosses: Iterable[str], prepositions: Collection[str]) -> Iterator[Use]:
    fold, padding = cache(folded), [NONE] * NEAREST_WORDS
    for phrase in (phrase for gloss in glosses for phrase in gloss.split(";")):
        words = [*padding, *map(fold, _TOKEN.findall(phrase)), *padding]
        for at, word in enumerate(words):
            if word in prepositions:
                yield (
                    word,
                    words[at - NEAREST_WORDS : at][::-1],
                    words[at + 1 : at + 1 + NEAREST_WORDS],
                )


def word_features(before: Sequence[str], after: Sequence[str]) -> list[str]:
    left, right = before[0], after[0]
    return [
        *_as_word_before(left),
        f"-2={before[1]}",
        f"+1={right}",
        f"+2={after[1]}",
        f"+3={after[2]}",
        f"-1 ending={left[-3:]}",
        f"+1 ending={right[-3:]}",
        f"-2-1={before[1]} {left}",
        f"-1+1={left} {right}",
        f"+1+2={right} {after[1]}",
        f"-1+1+2={left} {right} {after[1]}",
        f"+1+2+3={right} {after[1]} {after[2]}",
        *(f"before={word[:STEM_LETTERS]}" for word in before[1:]),
        *(f"after={word[:STEM_LETTERS]}" for word in after),
    ]


def _as_word_before(word: str) -> list[str]:
    return [f"-1={word}", f"-1 stem={word[:STEM_LETTERS]}", f"before={word[:STEM_LETTERS]}"]


def _as_word_after(word: str) -> list[str]:
    return [f"+1={word}", f"+2={word}", f"+3={word}", f"after={word[:STEM_LETTERS]}"]


def gloss_queries(cases: Sequence[Case]) -> list[Iterator[list[str]]]:
    """Three sets of features for the gloss model to score, each with a row for every case.

    They are the words around the preposition, the word modified as if it stood just before it,
    and the complement as if it stood just after.
    """
    return [
        (word_features(case.before, case.after) for case in cases),
        (_as_word_before(case.modified) for case in cases),
        (_as_word_after(case.complement) for case in cases),
    ]

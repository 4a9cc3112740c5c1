"""WordNet's definitions and examples as more text to learn from.

They hold ten times the prepositions of a small treebank, but no parses, so only words count.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache

from prepablate_engine.choice.cases import REACH, Case
from prepablate_engine.choice.features import NONE, folded

STEM = 5
_TOKEN = re.compile(r"\w+|'\w+|[^\w\s\"]")

Use = tuple[str, Sequence[str], Sequence[str]]
"""A preposition, and the words before and after it, nearest first."""


def uses_in(glosses: Iterable[str], prepositions: Collection[str]) -> Iterator[Use]:
    fold, padding = cache(folded), [NONE] * REACH
    for phrase in (phrase for gloss in glosses for phrase in gloss.split(";")):
        words = [*padding, *map(fold, _TOKEN.findall(phrase)), *padding]
        for at, word in enumerate(words):
            if word in prepositions:
                yield word, words[at - REACH : at][::-1], words[at + 1 : at + 1 + REACH]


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
        *(f"before={word[:STEM]}" for word in before[1:]),
        *(f"after={word[:STEM]}" for word in after),
    ]


def _as_word_before(word: str) -> list[str]:
    return [f"-1={word}", f"-1 stem={word[:STEM]}", f"before={word[:STEM]}"]


def _as_word_after(word: str) -> list[str]:
    return [f"+1={word}", f"+2={word}", f"+3={word}", f"after={word[:STEM]}"]


def questions(cases: Sequence[Case]) -> list[Iterator[list[str]]]:
    """What the glosses say of a case's window, and of its two words as if they stood beside it."""
    return [
        (word_features(case.before, case.after) for case in cases),
        (_as_word_before(case.modified) for case in cases),
        (_as_word_after(case.complement) for case in cases),
    ]

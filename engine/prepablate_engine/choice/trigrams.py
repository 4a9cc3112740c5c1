"""The paper's baseline: the most frequent preposition between the two neighbouring words."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from prepablate_engine.choice.cases import Case
from prepablate_engine.choice.features import folded
from prepablate_engine.files.opening import numbered_lines
from prepablate_store.errors import InputError

Trigram = tuple[str, str, str, int]
"""The word before, the preposition, the word after, and how often they occur."""


class TrigramBaseline:
    """Picks by both neighbours if it has seen them together, or else by one, or by neither."""

    def __init__(self, trigrams: Iterable[Trigram]) -> None:
        self._counts: dict[tuple[str | None, str | None], Counter[str]] = defaultdict(Counter)
        for before, preposition, after, count in trigrams:
            for context in _contexts(before, after):
                self._counts[context][preposition] += count

    def pick(self, case: Case) -> str:
        counts = next(filter(None, map(self._counts.get, _contexts(case.before[0], case.after[0]))))
        return min(counts, key=lambda preposition: (-counts[preposition], preposition))


def _contexts(before: str, after: str) -> list[tuple[str | None, str | None]]:
    return [(before, after), (before, None), (None, after), (None, None)]


def trigram_baseline(training: Collection[Case], counts: str | None) -> TrigramBaseline:
    """A baseline that picks among the prepositions of `training`, counted there or in a file."""
    if counts is None:
        return TrigramBaseline((c.before[0], c.written, c.after[0], 1) for c in training)
    return TrigramBaseline(read_counts(Path(counts), {case.written for case in training}))


def read_counts(path: Path, prepositions: Collection[str]) -> Iterator[Trigram]:
    """Three words and a count on each line. Only those around one of `prepositions` are kept.

    Lines without a digit before the first trigram are a heading.
    """
    begun = kept = False
    for number, line in numbered_lines(path):
        if fields := _fields(line):
            begun = True
            before, middle, after = map(folded, fields[:3])
            if middle in prepositions and (count := int(fields[3])):
                kept = True
                yield before, middle, after, count
        elif line.strip(" \t,;") and (begun or re.search(r"\d", line)):
            cause = (
                f"expected three words and a whole number, as in 'depends on the 12': {line[:60]!r}"
            )
            raise InputError(path, cause, number)
    if not kept:
        raise InputError(path, "no line has a word, a preposition, a word and a count")


def _fields(line: str) -> list[str] | None:
    for fields in _readings(line):
        if len(fields) == 4 and fields[3].isdecimal() and len(fields[3]) < 20:
            return fields
    return None


def _readings(line: str) -> Iterator[list[str]]:
    """Ways to split a line. Commas and semicolons may be words, so spaces are tried first."""
    words = line.split()
    if not all(word.endswith((",", ";")) for word in words[:-1]):
        yield words
    for delimiter in ",;":
        if delimiter in line and len(line) < csv.field_size_limit():
            yield " ".join(next(csv.reader([line], delimiter=delimiter))).split()

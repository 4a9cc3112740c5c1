"""Checking a file's prepositions with a pretrained model. They are found by their spelling."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from prepablate_engine.choice.checking import BATCH_SITES, CheckedUse, judged
from prepablate_engine.choice.corpus import is_parsed
from prepablate_engine.choice.masked import MaskedModel
from prepablate_engine.choice.prepositions import COMMON_PREPOSITIONS, KNOWN_PREPOSITIONS
from prepablate_engine.choice.text import Word, column_of, unparsed_sentences
from prepablate_engine.features.corpora.conllu import read_conllu
from prepablate_engine.features.embeddings.model import Marked

THRESHOLD = 0.01
"""For the default model, nine flags in ten are right if one preposition in ten is wrong."""
ODDS_IF_WRITTEN = np.where(np.isin(KNOWN_PREPOSITIONS, [*COMMON_PREPOSITIONS, "about"]), 1, 30)
"""Writers slip into the common prepositions. One who writes a rare one has usually meant it."""
# Not within a compound, an address or a file's name.
_PREPOSITION = re.compile(
    rf"(?<![\w@/#-])(?<!\w['\u2019])(?a:{'|'.join(KNOWN_PREPOSITIONS)})(?![\w@/-]|[.'\u2019]\w)",
    re.IGNORECASE,
)


class Use(NamedTuple):
    line: int
    column: int
    identifier: str
    place: Marked


def check_file(path: Path, model: MaskedModel, threshold: float | None) -> Iterator[CheckedUse]:
    """Each use of a preposition that the model knows, in order."""
    uses = uses_in(path)
    while batch := list(islice(uses, BATCH_SITES)):
        for use, row in zip(
            batch, model.probabilities([each.place for each in batch]), strict=True
        ):
            text, [(start, end)] = use.place
            written = text[start:end].lower()
            own = KNOWN_PREPOSITIONS.index(written)
            row[own] *= ODDS_IF_WRITTEN[own]
            chances = {KNOWN_PREPOSITIONS[at]: row[at] / row.sum() for at in np.flatnonzero(row)}
            yield CheckedUse(
                str(path),
                use.line,
                use.column,
                use.identifier,
                f"{text[:start]}[{text[start:end]}]{text[end:]}",
                written,
                *judged(written, chances, THRESHOLD if threshold is None else threshold),
            )


def uses_in(path: Path) -> Iterator[Use]:
    if not is_parsed(path):
        for number, words in enumerate(unparsed_sentences(path), 1):
            yield from _uses_among(words, [" "] * len(words), f"{path.stem}-{number}")
        return
    for sentence in read_conllu(path):
        words = [Word(token.form, token.line or 0, column_of(token)) for token in sentence.tokens]
        spaces = [" " * ("SpaceAfter=No" not in token.misc) for token in sentence.tokens]
        yield from _uses_among(words, spaces, sentence.identifier)


def _uses_among(words: Sequence[Word], spaces: Sequence[str], sentence: str) -> Iterator[Use]:
    pieces = [word.text + space for word, space in zip(words, spaces, strict=True)]
    text, starts = "".join(pieces).rstrip(), [0, *accumulate(map(len, pieces))]
    for match in _PREPOSITION.finditer(text):
        at = bisect_right(starts, match.start()) - 1
        column = words[at].column + match.start() - starts[at]
        yield Use(words[at].line, column, f"{sentence}:{at + 1}", Marked(text, (match.span(),)))

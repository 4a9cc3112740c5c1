"""Columns that name rows. A model could only learn them by heart, or learn the table's order."""

import re

import polars as pl

from prepablate_engine.data.column_types import is_whole
from prepablate_engine.files.names import words_of

# Fewer rows than this may all differ by chance.
MIN_ROWS = 10
# So many consecutive numbers, each found once, were handed out and not measured.
MIN_SERIAL_ROWS = 300
_ID_WORDS = {"id", "uid", "uuid", "guid", "identifier", "mrn"}
_NUMBERED_WORDS = {"no", "nr", "num", "number", "subject", "patient", "participant", "case"}
_MEASURE_WORDS = {"year", "yr", "month", "week", "day", "hour", "time", "age", "dose", "rank"}
# What pandas, R and spreadsheets call an index that had no name.
_SAVED_INDEX = r"unnamed [01]( [0-9])?|index level [0-9]+"
_ROW_NAMES = r"index|idx|level 0|row ?(n|no|num|number|names?)?|no|nr|key"


def is_named_like_one(name: str) -> bool:
    words = words_of(name)
    return bool(words) and not _ID_WORDS.isdisjoint({words[0], words[-1]})


def is_identifier(values: pl.Series) -> bool:
    """`values` are a column's training numbers or categories."""
    numeric, words = values.dtype.is_numeric(), words_of(values.name)
    values = values.drop_nulls()
    if (rows := len(values)) < MIN_ROWS or (numeric and not is_whole(values)):
        return False
    distinct = values.n_unique()
    if is_named_like_one(values.name):
        # A patient may have several rows. With few values, as in `site_id`, it is a category.
        return distinct >= MIN_ROWS and 10 * distinct >= rows
    if not numeric:
        return distinct >= 0.95 * rows
    if re.fullmatch(_SAVED_INDEX, " ".join(words)):
        return distinct >= MIN_ROWS
    lowest, highest = values.to_numpy().min(), values.to_numpy().max()
    consecutive = distinct >= 2 * MIN_ROWS and highest - lowest == distinct - 1
    if re.fullmatch(_ROW_NAMES, " ".join(words)):
        # Tables that were joined each bring their own row numbers.
        return distinct == rows or (consecutive and lowest in (0, 1) and 10 * distinct >= rows)
    if distinct < rows or not consecutive or {w.removesuffix("s") for w in words} & _MEASURE_WORDS:
        return False
    return lowest in (0, 1) or rows >= MIN_SERIAL_ROWS or not _NUMBERED_WORDS.isdisjoint(words)

"""Columns that name rows. A model could only learn them by heart, or learn the table's order."""

import re

from prepablate_engine.data.column_types import Column, is_whole

UNNAMED = "(unnamed {})"
# Fewer rows than this may all differ by chance.
MIN_ROWS = 10
_ID_WORDS = {"id", "uid", "uuid", "guid", "identifier", "mrn"}
_ROW_NAMES = r"index|idx|row ?(n|no|num|number|names?)?|no|nr|key|unnamed [01]|index level 0"


def is_named_like_one(name: str) -> bool:
    words = _words(name)
    return bool(words) and not _ID_WORDS.isdisjoint({words[0], words[-1]})


def is_identifier(column: Column) -> bool:
    if column.kind == "dates" or (column.kind == "numbers" and not is_whole(column.values)):
        return False
    values = column.values.drop_nulls()
    if (rows := len(values)) < MIN_ROWS:
        return False
    distinct = values.n_unique()
    if is_named_like_one(values.name):
        # A patient may have several rows. With few values, as in `site_id`, it is a category.
        return distinct >= MIN_ROWS and 10 * distinct >= rows
    if column.kind == "categories":
        return distinct >= 0.95 * rows
    if distinct < rows:
        return False
    ordered = values.sort()
    counts_rows = rows >= 2 * MIN_ROWS and ordered[-1] - ordered[0] == rows - 1
    return counts_rows or bool(re.fullmatch(_ROW_NAMES, " ".join(_words(values.name))))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())

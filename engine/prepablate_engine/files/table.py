"""A table as a file has it. Its header is the row that names the label column."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from prepablate_engine.data.identifiers import UNNAMED
from prepablate_engine.files.limits import MAX_COLUMNS
from prepablate_engine.files.names import Names, folded, literal
from prepablate_engine.files.spellings import tidied
from prepablate_store.errors import InputError, mention

MAX_TITLE_ROWS = 30
TOTALS = r"(?i)^(grand )?(totals?|sum):?$"


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[pl.Series]
    lines: pl.Series
    """Where each row starts."""
    typed: bool
    """Whether the cells are text as a person would type it, and not values with a type."""


def header_merit(cells: Sequence[str | None], label: str) -> tuple[bool, int]:
    named = [cell for cell in cells if cell and cell.strip()]
    return len(named) > 1 and folded(label) in map(folded, named), len(named)


def check_header(path: Path, cells: Sequence[str | None], label: str, line: int | None) -> None:
    if len(cells) > MAX_COLUMNS:
        raise InputError(path, f"it has {len(cells):,} columns; the limit is {MAX_COLUMNS:,}")
    names = Names([cell.strip() for cell in cells if cell and cell.strip()])
    if len(names.names) < 2:
        cause = "expected a header of columns, with commas, tabs, semicolons or bars between them"
        raise InputError(path, cause, line)
    if not header_merit(cells, label)[0]:
        raise InputError(
            path, f"{names.no_match(label)} Name the labels with {mention('label')}.", line
        )


def typed_table(
    path: Path, header: Sequence[str | None], line: int, cells: pl.Series, lines: pl.Series
) -> Table:
    """`cells` is the text under the header, row after row. Rows start on `lines`."""
    width = len(header)
    cells = tidied(cells)
    names = tidied(pl.Series(header, dtype=pl.String))
    filled = cells.is_not_null().to_numpy().reshape(-1, width)
    columns = [
        cells.gather_every(width, place).alias(_column_name(name, place))
        for place, name in enumerate(names)
        if name or filled[:, place].any()
    ]
    if repeated := [name for name, n in Counter(each.name for each in columns).items() if n > 1]:
        raise InputError(path, f"two columns are named {repeated[0]!r}", line)
    # Files that were joined repeat their header.
    repeats = (columns[-1] == columns[-1].name) & (columns[-2] == columns[-2].name)
    if not (rows := ~repeats.fill_null(False) & pl.Series(filled.sum(axis=1) > 0)).all():
        columns, lines = [column.filter(rows) for column in columns], lines.filter(rows)
    if columns[0].str.contains(TOTALS).arg_true().to_list() == [len(lines) - 1]:
        raise InputError(path, "this is a row of totals, and no instance; delete it", lines[-1])
    return Table(path, columns, lines, typed=True)


def _column_name(cell: str | None, place: int) -> str:
    return literal(" ".join(cell.split())) if cell else UNNAMED.format(place + 1)

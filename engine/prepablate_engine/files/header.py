"""A table's header: the first row that names the columns that are needed.

Finding it settles the separator, or the sheet, and how many title rows to pass over. Only the
first rows of a text file are read, and no numerical library is loaded for it.
"""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, islice, tee
from pathlib import Path
from statistics import mode
from typing import TYPE_CHECKING

from prepablate_engine.files.limits import MAX_COLUMNS, MAX_LINE_BYTES
from prepablate_engine.files.names import folded
from prepablate_engine.files.opening import format_suffix, numbered_lines
from prepablate_store.errors import InputError

if TYPE_CHECKING:
    from prepablate_engine.files.workbook import Sheet

SEPARATORS = ",\t;|"
WORKBOOKS = (".xlsx", ".xlsm", ".xls")
MAX_TITLE_ROWS = 30
ROWS_SAMPLED = 50
_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+(e[-+]?[0-9]+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    line: int
    last_line: int
    cells: list[str]
    """Without the spaces around them."""


@dataclass(frozen=True)
class Header:
    path: Path
    layout: "str | Sheet"
    """The separator of a text file, or the sheet of a workbook."""
    first_rows: list[Row]
    """Those that are not empty, from the top of the table."""
    index: int
    """The header's place among them."""
    numbered: bool = False
    """Whether the file has no header, and this row only numbers its columns from 1."""

    @property
    def row(self) -> Row:
        return self.first_rows[self.index]

    @cached_property
    def rows_below(self) -> list[list[str]]:
        below = (row.cells for row in self.first_rows[self.index + 1 :])
        return [cells for cells in below if cells != self.row.cells]

    @cached_property
    def names(self) -> list[str]:
        return [cell for cell in self.row.cells if cell]

    @cached_property
    def width(self) -> int:
        """The number of columns up to the last that has a name."""
        return max(place for place, cell in enumerate(self.row.cells, 1) if cell)

    def place(self, accepted: Iterable[str]) -> int | None:
        """Of the column with the first of these names that there is, in any letter case."""
        # Most of the rows that are tried are data, in which no number needs folding.
        cells = [folded(cell) if cell.strip("-.0123456789") else cell for cell in self.row.cells]
        return next((cells.index(name) for name in map(folded, accepted) if name in cells), None)

    def has(self, needed: Iterable[Collection[str]]) -> bool:
        return len(self.names) > 1 and all(self.place(each) is not None for each in needed)

    def is_only(self, needed: Iterable[Collection[str]]) -> bool:
        """Whether it heads a table of one column, and that is all that is needed."""
        places = [self.place(each) for each in needed]
        return places == [0] and self.width == 1 and self.index == 0

    def is_data(self, label_place: int | None) -> bool:
        """Whether this is an instance. Real names may be numbers too, as years and places are."""
        cells = self.row.cells
        if self.names in ([str(n + first) for n in range(self.width)] for first in (0, 1)):
            return False
        words = [place for place, cell in enumerate(cells) if cell and not _is_number(cell)]
        telling = words if label_place is None else [label_place]
        recurs = any(cells[at] in row[at : at + 1] for at in telling for row in self.rows_below)
        return (recurs or not telling) and self._looks_like_data(cells)

    def refuse_lost_data(self, label_place: int | None) -> None:
        """Refuse a row of data that would be skipped as a title, or be taken for the header."""
        lost = [row for row in self.first_rows[: self.index] if self._looks_like_data(row.cells)]
        if lost or self.is_data(label_place):
            cause = (
                "this row looks like data, but has no header above it. Put a row of column names "
                f"first, or name columns by their numbers, from 1 to {self.width}"
            )
            raise InputError(self.path, cause, [*lost, self.row][0].line)

    def _looks_like_data(self, cells: Sequence[str]) -> bool:
        """Whether most of its cells are numbers above numbers, or are found again below."""
        below = [row for row in self.rows_below if len(row) >= self.width]
        alike = sum(
            cell in column or (_is_number(cell) and any(map(_is_number, column)))
            for cell, column in zip(cells[: self.width], zip(*below, strict=False), strict=False)
            if cell
        )
        return 2 * alike > self.width


def find_header(path: Path, needed: Sequence[Collection[str]]) -> Header:
    """`needed` has the names that each column may have. If no row has all, the fullest is given."""
    candidates: list[tuple[bool, Header]] = []
    for layout, first_rows in _layouts(path):
        headers = [Header(path, layout, first_rows, at) for at in range(len(first_rows))]
        candidates += [(header.has(needed), header) for header in headers[:MAX_TITLE_ROWS]]
        if not isinstance(layout, str) and any(complete for complete, _ in candidates):
            break
    if not candidates:
        raise InputError(path, "the file is empty")
    _, header = max(
        candidates, key=lambda each: (each[0], each[1].is_only(needed), len(each[1].names))
    )
    if header.width > MAX_COLUMNS:
        raise InputError(path, f"it has {header.width:,} columns; the limit is {MAX_COLUMNS:,}")
    return header


def numbered_header(path: Path) -> Header | None:
    """Numbers for the columns of a table that starts with data. `None` if it has a header."""
    tables = []
    for layout, rows in _layouts(path):
        width = mode(len(row.cells) for row in reversed(rows)) if rows else 0
        body = list(dropwhile(lambda row: _is_title(row, width), rows))  # noqa: B023
        if width > 1 and body and all(len(row.cells) == width for row in body[: len(body) // 2]):
            tables.append(Header(path, layout, body, 0))
            if not isinstance(layout, str):
                break
    # Beside another separator that divides every row alike, commas are decimal marks.
    first = min(tables, key=lambda each: each.layout == ",", default=None)
    if first is None or not first.is_data(None) or len(first.row.cells) > MAX_COLUMNS:
        return None
    numbers, above = [str(n + 1) for n in range(len(first.row.cells))], first.row.line - 1
    return Header(path, first.layout, [Row(above, above, numbers), *first.first_rows], 0, True)


def _is_title(row: Row, width: int) -> bool:
    """A row of data may have gaps, but in a text file it has all its separators."""
    filled = [cell for cell in row.cells if cell]
    is_lone_text = len(filled) == 1 and bool(row.cells[0]) and not _is_number(filled[0])
    return 2 * len(row.cells) <= width or is_lone_text


def _layouts(path: Path) -> Iterator[tuple["str | Sheet", list[Row]]]:
    """The first rows that are not empty, in each sheet or under each separator."""
    for layout, rows in _sheets(path) if format_suffix(path) in WORKBOOKS else _splittings(path):
        yield layout, list(islice((row for row in rows if any(row.cells)), ROWS_SAMPLED))


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _sheets(path: Path) -> Iterator[tuple["str | Sheet", Iterable[Row]]]:
    from prepablate_engine.files.workbook import visible_sheets

    for sheet in visible_sheets(path):
        rows = enumerate(sheet.text.iter_rows(), 1)
        yield sheet, (Row(n, n, [(cell or "").strip() for cell in cells]) for n, cells in rows)


def _splittings(path: Path) -> Iterator[tuple["str | Sheet", Iterable[Row]]]:
    csv.field_size_limit(MAX_LINE_BYTES)
    lines = tee((f"{line}\n" for _, line in numbered_lines(path)), len(SEPARATORS))
    return zip(SEPARATORS, map(_rows, lines, SEPARATORS), strict=True)


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    # Under the wrong separator, a quotation mark can open a cell that never ends.
    with suppress(csv.Error):
        for cells in reader:
            yield Row(line, reader.line_num, [cell.strip() for cell in cells])
            line = reader.line_num + 1

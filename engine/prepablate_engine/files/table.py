"""A table as a file has it: its columns, and the line on which each row starts."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from prepablate_engine.files.delimited import delimited_cells
from prepablate_engine.files.header import Header
from prepablate_engine.files.names import literal
from prepablate_engine.files.opening import decompressed_size
from prepablate_engine.files.spellings import GAP_SPELLINGS, tidied
from prepablate_engine.machine import require_memory
from prepablate_store.errors import InputError

UNNAMED = "(unnamed {})"
# After the last name. A spreadsheet may save thousands of empty columns.
MAX_UNNAMED = 20
TOTALS = r"(?i)^(grand )?(totals?|sum):?$"
# As a float, a code would lose its leading zero or its last digits.
_NO_FLOAT = r"^(0[0-9]|[-+]?[0-9]{16})"
# The peak of reading and planning, as measured on tables of a million rows.
BYTES_A_CELL = 20
BYTES_A_ROW = 300


@dataclass(frozen=True)
class FileTable:
    path: Path
    columns: list[pl.Series]
    lines: pl.Series
    typed: bool
    """Whether its text is as a person would type it, and not a value stored as text on purpose."""
    row_names: Collection[str] = ()
    """The columns that the file itself calls its index."""
    notes: Sequence[str] = ()


def require_room(path: Path, rows: float, columns: int, text_bytes: float = 0) -> None:
    """Refuse in time, since polars ends the whole process when it runs out of memory."""
    needed = rows * (BYTES_A_ROW + BYTES_A_CELL * columns) + text_bytes
    require_memory(needed, f"Reading {path}")


def cell_blocks(header: Header, least: int, width: int) -> Iterator[tuple[pl.Series, pl.Series]]:
    """The tidied cells under `header`, row after row, and the line of each row that has any."""
    if isinstance(header.layout, str):
        blocks = delimited_cells(header, header.layout, least, width)
    else:
        blocks = iter([header.layout.cells(header.row.line, width)])
    names = tidied(pl.Series(header.row.cells[: header.width]))
    last_two = names.is_not_null().arg_true().tail(2)
    for cells, lines in blocks:
        cells = tidied(cells)
        used = np.asarray(cells.is_not_null().to_numpy().reshape(-1, width).any(axis=1))
        # Files that were joined repeat their header, which may have only numbers for names.
        same = [cells.gather_every(width, at).eq_missing(names[at]) for at in last_two]
        for row in () if header.numbered else (same[0] & same[-1]).arg_true():
            used[row] = not cells.slice(row * width, len(names)).equals(names)
        if not used.all():
            cells, lines = cells.filter(used.repeat(width)), lines.filter(used)
        if len(lines):
            yield cells, lines


def read_table(header: Header, may_be_numbers: Callable[[str], bool]) -> FileTable:
    """Columns are text, but for those that `may_be_numbers` and hold only plain numbers and gaps.

    Those are turned into floats block by block, since text takes up to five times their memory.
    """
    cells = tidied(pl.Series(header.row.cells[: header.width + MAX_UNNAMED]))
    names = [_column_name(cell, place) for place, cell in enumerate(cells)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(header.path, f"two columns are named {repeated[0]!r}", header.row.line)
    pieces, lines = _read_pieces(header, list(map(may_be_numbers, names)))
    # A column that turned out late to be text is read again, to have all of it as it was spelled.
    if any(each and each[0].dtype != each[-1].dtype for each in pieces):
        numeric = [each[-1].dtype.is_float() for each in pieces]
        pieces.clear()
        pieces, lines = _read_pieces(header, numeric)
    columns = []
    for name, cell, its_pieces in zip(names, cells, pieces, strict=True):
        column = pl.concat(its_pieces or [pl.Series(dtype=pl.String)], rechunk=True).alias(name)
        its_pieces.clear()
        if cell or column.count():
            columns.append(column)
    first = columns[0]
    if first.dtype == pl.String and list(first.str.contains(TOTALS).arg_true()) == [len(first) - 1]:
        cause = "this is a row of totals, and no instance; delete it"
        raise InputError(header.path, cause, lines[-1])
    notes = [f"no header, so the columns are numbered from 1 to {header.width}"] * header.numbered
    return FileTable(header.path, columns, lines, typed=True, notes=notes)


def _read_pieces(header: Header, numeric: list[bool]) -> tuple[list[list[pl.Series]], pl.Series]:
    """Each column's pieces. It is floats for as long as it can be, if it starts as `numeric`."""
    width = len(numeric)
    _require_room_for_text(header, width)
    pieces: list[list[pl.Series]] = [[] for _ in numeric]
    all_lines = [pl.Series(dtype=pl.Int64)]
    for cells, lines in cell_blocks(header, header.width, width):
        numbers = cells.cast(pl.Float64, strict=False)
        text = cells.str.contains(_NO_FLOAT) | (
            numbers.is_null() & ~cells.str.contains(GAP_SPELLINGS)
        )
        has_text = np.asarray(text.fill_null(False).to_numpy().reshape(-1, width).any(axis=0))
        by_row = numbers.to_numpy().reshape(-1, width)
        for place, its_pieces in enumerate(pieces):
            numeric[place] = numeric[place] and not has_text[place]
            if numeric[place]:
                its_pieces.append(pl.Series(by_row[:, place].copy(), nan_to_null=True))
            else:
                # Adding to text copies it, so that it does not keep the whole block in memory.
                its_pieces.append(cells.gather_every(width, place) + "")
        all_lines.append(lines)
    return pieces, pl.concat(all_lines, rechunk=True)


def _require_room_for_text(header: Header, width: int) -> None:
    if isinstance(header.layout, str) and (sample := header.rows_below):
        row_bytes = sum(len(cell) + 1 for cells in sample for cell in cells) / len(sample)
        # Polars holds short text within a cell's own bytes, and a number is never this long.
        prose = sum(len(cell) for cells in sample for cell in cells if len(cell) > 25) / len(sample)
        rows = decompressed_size(header.path) / row_bytes
        require_room(header.path, rows, width, rows * prose)


def _column_name(cell: str | None, place: int) -> str:
    return literal(" ".join(cell.split())) if cell else UNNAMED.format(place + 1)

"""CSV and TSV. The separator is the one under which a row names the label column.

The standard library splits the rows, since it alone says on which line each of them starts.
"""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from prepablate_engine.files.limits import MAX_LINE_BYTES
from prepablate_engine.files.opening import read_lines
from prepablate_engine.files.table import (
    MAX_TITLE_ROWS,
    Table,
    check_header,
    header_merit,
    typed_table,
)
from prepablate_engine.wording import counted
from prepablate_store.errors import InputError

SEPARATORS = ",\t;|"
BATCH_CELLS = 500_000
# After the last name. A spreadsheet may save thousands of empty columns.
MAX_UNNAMED = 20


@dataclass(frozen=True, slots=True)
class _Record:
    line: int
    last_line: int
    cells: list[str]


def read_delimited(path: Path, label: str) -> Table:
    lines = read_lines(path)
    csv.field_size_limit(MAX_LINE_BYTES)
    candidates = [
        (separator, record)
        for separator in SEPARATORS
        for record in islice(_records(path, lines, 0, delimiter=separator), MAX_TITLE_ROWS)
    ]
    if not candidates:
        raise InputError(path, "the file is empty")
    separator, header = max(candidates, key=lambda each: header_merit(each[1].cells, label))
    check_header(path, header.cells, label, header.line)
    # In a table of tokens or sentences, a quotation mark between tabs is an ordinary character.
    row_a_line = separator == "\t" and all(
        line.count("\t") == len(header.cells) - 1 or not line.strip()
        for line in islice(lines, header.last_line, None)
    )
    quoting = csv.QUOTE_NONE if row_a_line else csv.QUOTE_MINIMAL
    records = _records(
        path, lines, header.last_line, delimiter=separator, quoting=quoting, strict=True
    )
    named = max(place for place, name in enumerate(header.cells, 1) if name.strip())
    names = header.cells[: named + MAX_UNNAMED]
    cells, starts = _cells(path, records, separator, named, len(names))
    if row_a_line:
        inside = cells.str.extract('^"(.*)" *$').str.replace_all('""', '"', literal=True)
        cells = inside.fill_null(cells)
    return typed_table(path, names, header.line, cells, starts)


def _records(path: Path, lines: list[str], start: int, **dialect: Any) -> Iterator[_Record]:
    ended = (f"{line}\n" for line in islice(lines, start, None))
    reader = csv.reader(ended, skipinitialspace=True, **dialect)
    line = start + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield _Record(line, start + reader.line_num, cells)
            line = start + reader.line_num + 1
    except csv.Error as error:
        if reader.dialect.strict:
            raise InputError(path, f"a quotation mark is out of place ({error})", line) from None


def _cells(
    path: Path, records: Iterator[_Record], separator: str, named: int, width: int
) -> tuple[pl.Series, pl.Series]:
    """All the cells, row after row, and the line on which each row starts."""
    batches, batch, starts = [], [], []
    for record in records:
        cells = record.cells
        if len(cells) < named or any(map(str.strip, cells[width:])):
            cause = f"the row has {counted(len(cells), 'cell')}, and the header {named}"
            advice = f"; quote any cell that holds {separator!r}" if len(cells) > named else ""
            raise InputError(path, cause + advice, record.line)
        cells[width:] = [""] * (width - len(cells))
        batch += cells
        starts.append(record.line)
        if len(batch) >= BATCH_CELLS:
            batches.append(pl.Series(batch))
            batch = []
    batches.append(pl.Series(batch, dtype=pl.String))
    return pl.concat(batches, rechunk=True), pl.Series(starts, dtype=pl.Int64)

"""CSV and TSV. The separator is the one under which a row names the label column."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from prepablate_engine.inputs.files import read_lines
from prepablate_engine.inputs.table import (
    MAX_TITLE_ROWS,
    Table,
    check_header,
    header_merit,
    typed_table,
)
from prepablate_engine.limits import (
    MAX_LINE_BYTES,
)
from prepablate_store.errors import InputError

SEPARATORS = ",\t;|"
BATCH_CELLS = 500_000


def read_delimited(path: Path, label: str) -> Table:
    lines = read_lines(path)
    csv.field_size_limit(MAX_LINE_BYTES)
    candidates = [
        (separator, record)
        for separator in SEPARATORS
        for record in islice(_records(path, lines, 0, separator, strict=False), MAX_TITLE_ROWS)
    ]
    if not candidates:
        raise InputError(path, "the file is empty")
    separator, header = max(candidates, key=lambda each: header_merit(each[1].cells, label))
    check_header(path, header.cells, label, header.line)
    body = _split(lines, header, separator)
    if body is None:
        body = _parse(path, lines, header, separator)
    return typed_table(path, header.cells, header.line, body)


@dataclass(frozen=True, slots=True)
class _Record:
    line: int
    last_line: int
    cells: list[str]


def _records(
    path: Path, lines: list[str], start: int, separator: str, *, strict: bool
) -> Iterator[_Record]:
    ended = (f"{line}\n" for line in islice(lines, start, None))
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)
    line = start + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield _Record(line, start + reader.line_num, cells)
            line = start + reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(path, f"a quotation mark is out of place ({error})", line) from None


def _split(lines: list[str], header: _Record, separator: str) -> pl.DataFrame | None:
    """The quick way, for the usual file in which no cell holds a separator or a line end."""
    body = (
        pl.DataFrame({"text": lines[header.last_line :]}, schema={"text": pl.String})
        .with_row_index("line", header.last_line + 1)
        .filter(pl.col("text").str.contains(r"\S"))
    )
    text, width, mark = body["text"], len(header.cells), f"\\x{ord(separator):02x}"
    if (text.str.count_matches(separator, literal=True) != width - 1).any():
        return None
    quoted = text.str.contains('"', literal=True).any()
    # Between tabs, a lone quotation mark is an ordinary character.
    open_quote = f'(^|{mark}) *"([^"{mark}]|"")*({mark}|$)'
    if quoted and separator != "\t" and text.str.contains(open_quote).any():
        return None
    cells = text.str.split_exact(separator, width - 1).struct.unnest()
    if quoted:
        inside = pl.all().str.extract(r'^ *"(.*)" *$').str.replace_all('""', '"', literal=True)
        cells = cells.select(inside.fill_null(pl.all()))
    return cells.with_columns(body["line"])


def _parse(path: Path, lines: list[str], header: _Record, separator: str) -> pl.DataFrame:
    width = max(place for place, name in enumerate(header.cells, 1) if name.strip())
    schema = dict.fromkeys(map(str, range(len(header.cells))), pl.String)
    records = _records(path, lines, header.last_line, separator, strict=True)
    batches = [pl.DataFrame(schema={**schema, "line": pl.Int64})]
    while batch := list(islice(records, BATCH_CELLS // len(schema) + 1)):
        for record in batch:
            cells = record.cells
            if len(cells) < width or any(map(str.strip, cells[len(schema) :])):
                cause = f"the row has {len(cells)} cells, and the header {width}"
                advice = f"; quote any cell that holds {separator!r}" if len(cells) > width else ""
                raise InputError(path, cause + advice, record.line)
            cells[len(schema) :] = [""] * (len(schema) - len(cells))
        frame = pl.DataFrame([record.cells for record in batch], schema, orient="row")
        batches.append(frame.with_columns(line=pl.Series([record.line for record in batch])))
    return pl.concat(batches)

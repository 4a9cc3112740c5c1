"""Small tables of text whose column names are known in advance.

The header is the first row that has those names, which settles both the separator and how many
title rows to pass over.
"""

import csv
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from prepablate_engine.features.corpora.lines import numbered_lines
from prepablate_store.errors import InputError

_SEPARATORS = "\t,;|"
_MAX_TITLE_ROWS = 20

Names = Mapping[str, Collection[str]]
"""For each column, the names in lower case that a header may give it, the preferred first."""


@dataclass(frozen=True)
class Header:
    separator: str
    line: int
    names: list[str]
    place_of_column: dict[str, int]


def find_header(path: Path, required: Names, optional: Names) -> Header | None:
    for separator in _SEPARATORS:
        for line, cells in islice(_rows(path, separator, strict=False), _MAX_TITLE_ROWS):
            names = [cell.lower() for cell in cells]
            places = {}
            for column, accepted in {**required, **optional}.items():
                if name := next((name for name in accepted if name in names), None):
                    places[column] = names.index(name)
            if places.keys() >= required.keys():
                return Header(separator, line, names, places)
    return None


def read_columns(
    path: Path, required: Names, optional: Names
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and cells by column. Those of an absent column are empty."""
    header = find_header(path, required, optional)
    if header is None:
        wanted = " and ".join(repr(next(iter(names))) for names in required.values())
        raise InputError(path, f"expected a header row with the columns {wanted}")
    for place in header.place_of_column.values():
        if header.names.count(name := header.names[place]) > 1:
            raise InputError(path, f"two columns are named {name!r}", header.line)
    width = max(place for place, name in enumerate(header.names, 1) if name)
    absent, line = dict.fromkeys(optional, ""), header.line
    for line, cells in _rows(path, header.separator, strict=True):
        if line <= header.line or [cell.lower() for cell in cells] == header.names:
            continue
        if any(cells[width:]):
            cause = f"more cells than the header has; quote any that holds {header.separator!r}"
            raise InputError(path, cause, line)
        cells += [""] * (width - len(cells))
        yield line, absent | {name: cells[at] for name, at in header.place_of_column.items()}
    if line == header.line:
        raise InputError(path, "the table has a header but no rows")


def _rows(path: Path, separator: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    if path.suffix.lower() == ".xlsx":
        rows = _sheet_rows(path)
    elif separator == "\t":
        rows = ((n, list(map(_unquoted, line.split("\t")))) for n, line in numbered_lines(path))
    else:
        rows = _csv_rows(path, separator, strict)
    for line, cells in rows:
        if any(cells := [normalize("NFKC", cell).strip() for cell in cells]):
            yield line, cells


def _unquoted(cell: str) -> str:
    """Between tabs, a sentence may open with a quotation mark that quotes no cell."""
    return cell[1:-1].replace('""', '"') if re.fullmatch('"(?:[^"]|"")*"', cell) else cell


def _csv_rows(path: Path, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    lines = (f"{line}\n" for _, line in numbered_lines(path))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    first_line = 1
    try:
        for cells in reader:
            yield first_line, cells
            first_line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(
                path, f"a quotation mark is out of place ({error})", first_line
            ) from None


def _sheet_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    import fastexcel

    try:
        sheet = fastexcel.read_excel(path).load_sheet(0, header_row=None, dtypes="string")
    except fastexcel.FastExcelError as error:
        raise InputError(path, "this is not a readable Excel workbook") from error
    for line, cells in enumerate(sheet.to_polars().iter_rows(), 1):
        yield line, [cell or "" for cell in cells]

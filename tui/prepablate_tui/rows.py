"""Rows of values as an aligned table, as CSV or as JSON, in memory that does not grow with them."""

import csv
import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any, TextIO

from prepablate_tui.terminal import printable
from prepablate_tui.text_table import TextColumn, table_lines

Rows = Iterable[Sequence[Any]]

TABLE_ROWS = 10_000
# A spreadsheet takes a cell that starts with one of these for a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def cell_text(value: Any) -> str:
    """A value on one line, safe for a terminal."""
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e6 else f"{value:.15g}"
    if isinstance(value, list):
        return f"[{', '.join(map(cell_text, value))}]"
    return "NULL" if value is None else printable(value).replace("\n", r"\n").replace("\t", r"\t")


def aligned(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    """The lines of a table, with numbers set to the right."""
    columns = []
    for title, *values in zip(header, *rows, strict=True):
        numeric = any(type(value) in (int, float, Decimal) for value in values)
        columns.append(TextColumn(cell_text(title), list(map(cell_text, values)), numeric))
    return table_lines(columns)


def write_table(header: Sequence[str], rows: Rows, out: TextIO) -> None:
    shown = list(islice(rows, TABLE_ROWS + 1))
    out.writelines(f"{line}\n" for line in aligned(header, shown[:TABLE_ROWS]))
    if len(shown) > TABLE_ROWS:
        out.write(f"These are the first {TABLE_ROWS:,} rows. For all, use --format csv or json.\n")


def write_csv(header: Sequence[str], rows: Rows, out: TextIO) -> None:
    shown = printable if out.isatty() else str

    def field(value: Any) -> Any:
        if isinstance(value, list | dict):
            value = _json(value)
        return shown(spreadsheet_text(value)) if isinstance(value, str) else value

    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(field, header))
    writer.writerows(map(field, row) for row in rows)


def spreadsheet_text(text: str) -> str:
    """`text`, behind an apostrophe if a spreadsheet would run it. A label such as -1 is safe."""
    is_number = text[1:].replace(".", "", 1).isdecimal() and text[0] in "+-"
    return f"'{text}" if text.startswith(FORMULA_STARTS) and not is_number else text


def write_json(header: Sequence[str], rows: Rows, out: TextIO) -> None:
    keys: list[str] = []
    for name in header:
        # A join can repeat a name, and an object cannot.
        keys.append(f"{name}_{len(keys) + 1}" if name in keys else name)
    out.write("[")
    for index, row in enumerate(rows):
        out.write(f"{',' if index else ''}\n{_json(dict(zip(keys, row, strict=True)))}")
    out.write("\n]\n")


def _json(value: Any) -> str:
    return json.dumps(_plain(value))


def _plain(value: Any) -> Any:
    """`value` in the types that JSON has."""
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return value if value is None or isinstance(value, int | str) else str(value)


WRITERS: dict[str, Callable[[Sequence[str], Rows, TextIO], None]] = {
    "table": write_table,
    "csv": write_csv,
    "json": write_json,
}

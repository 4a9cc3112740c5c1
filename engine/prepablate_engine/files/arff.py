"""Weka's ARFF files, dense or sparse, whose columns come with their types."""

import re
from pathlib import Path

import arff
import polars as pl

from prepablate_engine.files.limits import MAX_COLUMNS
from prepablate_engine.files.names import literal
from prepablate_engine.files.opening import read_lines
from prepablate_engine.files.table import FileTable, require_room
from prepablate_store.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE = rf"""\s*(?:{_QUOTED}|[^\s,'"{{}}]+)\s*"""
_NOMINAL = re.compile(rf"\{{{_VALUE}(?:,{_VALUE})*\}}")
# The library would cut the decimals off an `integer`, which Weka keeps, and has no dates.
_READ_AS = {
    "numeric": "real",
    "real": "real",
    "integer": "real",
    "string": "string",
    "date": "string",
}
_ROW_WEIGHT = re.compile(r",\s*\{[0-9.]+\}$")
_ROWS_AT_A_TIME = 10_000


def read_arff(path: Path) -> FileTable:
    stripped = enumerate(map(str.strip, read_lines(path)), 1)
    lines = [(number, line) for number, line in stripped if line and not line.startswith("%")]
    start = next((at for at, (_, line) in enumerate(lines) if line.lower().startswith("@data")), 0)
    declared = [
        _declaration(path, *each)
        for each in lines[:start]
        if "@relation" not in each[1][:9].lower()
    ]
    if not declared:
        raise InputError(path, "expected lines of @attribute and then @data, as ARFF files have")
    if len(declared) > MAX_COLUMNS:
        raise InputError(path, f"it has {len(declared):,} columns; the limit is {MAX_COLUMNS:,}")
    data = lines[start + 1 :]
    require_room(path, len(data), len(declared))
    source = ["@relation data", *declared, "@data", *(line for _, line in data)]
    try:
        decoded = arff.load(iter(source), return_type=arff.DENSE_GEN)
    except (arff.ArffException, ValueError) as error:
        raise InputError(path, "an @attribute is declared twice, or cannot be read") from error
    schema = {
        literal(name): pl.Float64 if kind == "REAL" else pl.String
        for name, kind in decoded["attributes"]
    }
    blocks = [pl.DataFrame(schema=schema)]
    for first in range(0, len(data), _ROWS_AT_A_TIME):
        rows = []
        for number, line in data[first : first + _ROWS_AT_A_TIME]:
            try:
                rows.append(next(decoded["data"]))
            except (arff.ArffException, ValueError) as error:
                raise InputError(path, _cause(error, line, len(schema)), number) from error
        blocks.append(pl.DataFrame(rows, schema, orient="row"))
    columns = [
        column.cast(pl.Categorical) if isinstance(kind, list) else column
        for column, (_, kind) in zip(pl.concat(blocks), decoded["attributes"], strict=True)
    ]
    return FileTable(path, columns, pl.Series([n for n, _ in data], dtype=pl.Int64), typed=False)


def _declaration(path: Path, number: int, line: str) -> str:
    """An `@attribute` line, as plainly as the library needs it."""
    if not (found := _ATTRIBUTE.match(line)):
        raise InputError(path, "expected @attribute, a name and a type", number)
    name, kind = found.groups()
    if nominal := _NOMINAL.match(kind):
        return f"@attribute {name} {nominal[0]}"
    if plain := _READ_AS.get(re.split(r"[^a-z]", kind.lower())[0]):
        return f"@attribute {name} {plain}"
    cause = "the type must be numeric, string, date or {a,b}, with quotes around any value's spaces"
    raise InputError(path, cause, number)


def _cause(error: Exception, line: str, width: int) -> str:
    if _ROW_WEIGHT.search(line):
        return "the row ends with a weight in braces. Give weights as an @attribute of their own"
    if isinstance(error, arff.BadNominalValue):
        return "the row has a value that its @attribute does not list"
    if isinstance(error, arff.BadNumericalValue):
        return "the row has text where its @attribute is numeric; write a gap as ?"
    return f"expected {width:,} values with commas between them, quoted if they hold spaces"

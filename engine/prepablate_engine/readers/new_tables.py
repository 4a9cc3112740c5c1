"""Tables of new rows, whose columns are read just as those of the training rows were."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from prepablate_engine.data.column_types import ColumnType
from prepablate_engine.files.delimited import BLOCK_CHARACTERS
from prepablate_engine.files.header import Header, find_header
from prepablate_engine.files.names import Names, folded, literal, some
from prepablate_engine.files.opening import (
    decompressed_size,
    format_suffix,
    text_blocks,
    within_limit,
)
from prepablate_engine.files.spellings import tidied
from prepablate_engine.files.table import TOTALS, FileTable, require_room
from prepablate_engine.readers.tables import read_any_table
from prepablate_store.errors import InputError, UserError


def read_new_table(path: Path, types: Sequence[ColumnType]) -> FileTable:
    numeric = {
        folded(each.name) for each in types if each.kind == "numbers" and "." in each.formats
    }
    if numeric and format_suffix(path) in (".csv", ".tsv"):
        with suppress(pl.exceptions.PolarsError):
            if table := _read_if_plain(
                find_header(path, [[types[0].name]]), numeric, types[0].name
            ):
                return table
    return read_any_table(path, types[0].name, lambda name: folded(name) in numeric, _needs(types))


def _read_if_plain(header: Header, numeric: Collection[str], needed: str) -> FileTable | None:
    """Polars' own reader is four times as fast, and as right where a file has no oddity at all.

    It needs the columns' types, which only a trained model knows in advance.
    """
    path, separator, names = header.path, str(header.layout), header.row.cells
    is_usual = all(
        name.isascii() and name and name == literal(" ".join(name.split())) for name in names
    )
    if not is_usual or len(set(names)) < len(names) or header.row.last_line > 1:
        return None
    schema = {name: pl.Float64 if folded(name) in numeric else pl.String for name in names}
    if not header.has([[needed]]) or pl.Float64 not in schema.values():
        return None
    row_bytes = len(separator.join(header.first_rows[-1].cells)) + 1
    require_room(path, decompressed_size(path) / row_bytes, len(names))
    parts = []
    for number, block in enumerate(within_limit(path, text_blocks(path, BLOCK_CHARACTERS))):
        rows = block if number else block.partition("\n")[2]
        # Polars refuses a row with too many cells, so the total shows that none has too few.
        if '"' in rows or rows.count(separator) != rows.count("\n") * (len(names) - 1):
            return None
        parts.append(
            pl.read_csv(rows.encode(), has_header=False, separator=separator, schema=schema)
        )
    frame = pl.DataFrame(
        tidied(each) if each.dtype == pl.String else each for each in pl.concat(parts)
    )
    has_blank_rows = frame.select(pl.all_horizontal(pl.all().is_null()).any()).item()
    if has_blank_rows or frame.is_empty() or re.search(TOTALS, str(frame[-1, 0])):
        return None
    return FileTable(path, frame.get_columns(), pl.int_range(2, len(frame) + 2, eager=True), True)


def _needs(types: Sequence[ColumnType]) -> str:
    return f" The model needs {some([each.name for each in types])}."


def typed_columns(
    table: FileTable, types: Sequence[ColumnType], rows: pl.Series | None = None
) -> pl.DataFrame:
    """The values of these columns, in all the table's rows or in those given."""
    names = Names([column.name for column in table.columns])
    lines = table.lines if rows is None else table.lines.gather(rows)

    def fault(row: int, cause: str) -> UserError:
        return InputError(table.path, cause, lines[row])

    columns = []
    for each in types:
        if (place := names.find(each.name)) is None:
            raise InputError(table.path, names.no_match(each.name) + _needs(types))
        cells = table.columns[place]
        columns.append(each.read(cells if rows is None else cells.gather(rows), fault))
    return pl.DataFrame(columns)

"""Tables of new rows, whose columns are read just as those of the training rows were."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from prepablate_engine.data.column_types import ColumnType
from prepablate_engine.files.names import Names, folded, some
from prepablate_engine.files.table import FileTable
from prepablate_engine.readers.tables import read_any_table
from prepablate_store.errors import InputError, UserError


def read_new_table(path: Path, types: Sequence[ColumnType]) -> FileTable:
    numeric = {
        folded(each.name) for each in types if each.kind == "numbers" and "." in each.formats
    }
    advice = f" The model needs {some([each.name for each in types])}."
    return read_any_table(path, types[0].name, lambda name: folded(name) in numeric, advice)


def typed_columns(
    table: FileTable, types: Sequence[ColumnType], rows: pl.Series | None = None
) -> pl.DataFrame:
    """The values of these columns, in all the table's rows or in those given."""
    names = Names([column.name for column in table.columns])
    lines = table.lines if rows is None else table.lines.gather(rows)

    def fault(row: int, cause: str) -> UserError:
        # A trained model's columns can no longer be retyped or left out.
        return InputError(table.path, cause.partition(", or name the column with")[0], lines[row])

    columns = []
    for each in types:
        if (place := names.find(each.name)) is None:
            advice = f" The model needs {some([each.name for each in types])}."
            raise InputError(table.path, names.no_match(each.name) + advice)
        cells = table.columns[place]
        columns.append(each.read(cells if rows is None else cells.gather(rows), fault))
    return pl.DataFrame(columns)

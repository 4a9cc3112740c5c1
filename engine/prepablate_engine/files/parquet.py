"""Parquet files, whose columns come with their types."""

import json
from pathlib import Path

import polars as pl

from prepablate_engine.files.limits import MAX_CELLS, MAX_COLUMNS
from prepablate_engine.files.names import literal
from prepablate_engine.files.opening import decompressed_size, is_compressed, opened, read_bytes
from prepablate_engine.files.table import FileTable, require_room
from prepablate_store.errors import InputError


def read_parquet(path: Path) -> FileTable:
    try:
        with opened(path) as file:
            size = decompressed_size(path)
            source = read_bytes(path) if is_compressed(path) else file
            scan = pl.scan_parquet(source)
            width, rows = len(scan.collect_schema()), scan.select(pl.len()).collect().item()
            if width > MAX_COLUMNS or rows * width > MAX_CELLS:
                limits = f"{MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells"
                raise InputError(path, f"it has over {limits}, which is the limit")
            require_room(path, rows, width, size)
            index, categories = _pandas_columns(pl.read_parquet_metadata(source).get("pandas"))
            columns = [_plain(column, column.name in categories) for column in scan.collect()]
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(path, f"this is not a readable Parquet file ({error})") from error
    return FileTable(path, columns, pl.int_range(1, rows + 1, eager=True), False, index)


def _pandas_columns(metadata: str | None) -> tuple[set[str], set[str]]:
    """Those that pandas saved as its index, and as categories. Parquet has a type for neither."""
    try:
        saved = json.loads(metadata or "")
        return (
            {literal(name) for name in saved["index_columns"] if isinstance(name, str)},
            {
                each["field_name"]
                for each in saved["columns"]
                if each["pandas_type"] == "categorical"
            },
        )
    except (ValueError, KeyError, TypeError):
        return set(), set()


def _plain(column: pl.Series, is_category: bool) -> pl.Series:
    # Another library's own type is read as it is stored: a pandas period, as a count of periods.
    if isinstance(column.dtype, pl.BaseExtension):
        column = column.ext.storage()
    if is_category and column.dtype.is_numeric():
        column = column.cast(pl.String).str.strip_suffix(".0").cast(pl.Categorical)
    return column.alias(literal(column.name))

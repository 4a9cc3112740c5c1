"""Parquet files, whose columns come with their types."""

from pathlib import Path

import polars as pl

from prepablate_engine.files.limits import MAX_CELLS
from prepablate_engine.files.names import literal
from prepablate_engine.files.opening import read_bytes
from prepablate_engine.files.table import Table, check_header
from prepablate_store.errors import InputError


def read_parquet(path: Path, label: str) -> Table:
    content = read_bytes(path, lines=False)
    try:
        scan = pl.scan_parquet(content)
        names = scan.collect_schema().names()
        check_header(path, names, label, None)
        if (rows := scan.select(pl.len()).collect().item()) * len(names) > MAX_CELLS:
            raise InputError(path, f"it has over {MAX_CELLS:,} cells, which is the limit")
        columns = [column.alias(literal(column.name)) for column in scan.collect()]
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(path, f"this is not a readable Parquet file ({error})") from error
    return Table(path, columns, pl.int_range(1, rows + 1, eager=True), typed=False)

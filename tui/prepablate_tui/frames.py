"""A polars frame in the formats of `rows`, fast enough for millions of rows."""

from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

import polars as pl

from prepablate_engine.files.saving import saving
from prepablate_store.errors import UserError
from prepablate_tui.rows import FORMULA_STARTS, WRITERS, spreadsheet_text

BLOCK_ROWS = 100_000


def format_by_suffix(path: Path) -> str:
    """A name with no suffix, such as /dev/stdout, gets CSV."""
    if (suffix := path.suffix.lower()) not in ("", ".csv", ".json"):
        raise UserError(f"{path.name} would not be a {suffix} file. End its name in .csv or .json.")
    return "json" if suffix == ".json" else "csv"


def save_frame(frame: pl.DataFrame, path: Path, inputs: Iterable[Path], format_name: str) -> None:
    with saving(path, inputs) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        write_frame(frame, format_name, file)


def write_frame(frame: pl.DataFrame, format_name: str, out: TextIO) -> None:
    # Only the plain writers make text safe for a terminal.
    if format_name == "table" or out.isatty() or frame.is_empty():
        WRITERS[format_name](frame.columns, frame.iter_rows(), out)
        return
    for number, block in enumerate(frame.iter_slices(BLOCK_ROWS)):
        if format_name == "csv":
            safe = pl.DataFrame(map(_spreadsheet_column, block))
            out.write(safe.write_csv(include_header=not number))
        else:
            out.write(",\n" if number else "[\n")
            out.write(block.write_ndjson().rstrip("\n").replace("\n", ",\n"))
    out.write("" if format_name == "csv" else "\n]\n")


def _spreadsheet_column(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells
    risky = cells.filter(cells.str.head(1).is_in(FORMULA_STARTS)).unique()
    return cells.replace(risky, list(map(spreadsheet_text, risky))) if len(risky) else cells

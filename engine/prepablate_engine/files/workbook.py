"""Excel workbooks. The table is on the first sheet that names the label column."""

import io
import re
import zipfile
import zlib
from pathlib import Path

import polars as pl

from prepablate_engine.files.limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, MIB
from prepablate_engine.files.opening import read_bytes
from prepablate_engine.files.table import (
    MAX_TITLE_ROWS,
    Table,
    check_header,
    header_merit,
    typed_table,
)
from prepablate_store.errors import InputError

ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError)


def read_workbook(path: Path, label: str) -> Table:
    import fastexcel

    content = read_bytes(path, lines=False)
    try:
        _check_workbook_size(path, content)
        book = fastexcel.read_excel(content)
        candidates = []
        for sheet in book.sheet_names:
            text = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
            rows = list(enumerate(text.head(MAX_TITLE_ROWS).iter_rows(), 1))
            candidates += [(header_merit(cells, label), line, cells) for line, cells in rows]
            if candidates and max(merit for merit, _, _ in candidates)[0]:
                break
        if not candidates:
            raise InputError(path, "the workbook is empty")
        _, line, header = max(candidates, key=lambda candidate: candidate[0])
        check_header(path, header, label, line)
        numbers = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    except (fastexcel.FastExcelError, *ZIP_FAULTS) as error:
        raise InputError(path, "this is not a readable xlsx workbook") from error
    body = pl.DataFrame(map(_in_full, text, numbers))[line:]
    cells = body.select(pl.concat_arr(pl.all())).to_series().reshape((-1,))
    return typed_table(path, header, line, cells, pl.int_range(line, len(text), eager=True) + 1)


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, a number has been rounded to nine decimals."""
    error = (text.cast(pl.Float64, strict=False) - numbers).abs()
    return text.zip_with(((error == 0) | (error > 1e-9)).fill_null(True), numbers.cast(pl.String))


def _check_workbook_size(path: Path, content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
            limit = MAX_WORKBOOK_BYTES // MIB
            raise InputError(path, f"it unpacks to over the limit of {limit:,} MiB; save it as CSV")
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', part.read(4096))
            if not corner:
                continue
            width = sum(26**power * (letter - 64) for power, letter in enumerate(corner[1][::-1]))
            if width * int(corner[2]) > MAX_SHEET_CELLS:
                raise InputError(
                    path,
                    f"a sheet reaches to {(corner[1] + corner[2]).decode()}, past the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV",
                )

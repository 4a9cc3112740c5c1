"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import fastexcel
import polars as pl

from prepablate_engine.files.limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, MIB
from prepablate_engine.files.opening import read_bytes
from prepablate_engine.machine import require_memory
from prepablate_store.errors import InputError

_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError)
_OLD_FORMAT = bytes.fromhex("d0cf11e0")
# Reading a sheet takes about this many times the size of its XML.
_MEMORY_FACTOR = 4


@dataclass(frozen=True)
class Sheet:
    path: Path
    book: fastexcel.ExcelReader
    name: str
    text: pl.DataFrame

    def cells(self, after_line: int, width: int) -> tuple[pl.Series, pl.Series]:
        """The first `width` cells of each row, row after row, and the rows' numbers."""
        with _workbook_errors(self.path):
            numbers = self.book.load_sheet(self.name, header_row=None, skip_rows=0, dtypes="float")
            body = pl.DataFrame(map(_in_full, self.text[:, :width], numbers.to_polars()))
        cells = body[after_line:].select(pl.concat_arr(pl.all())).to_series().reshape((-1,))
        return cells, pl.int_range(after_line, len(body), eager=True) + 1


def visible_sheets(path: Path) -> Iterator[Sheet]:
    content = read_bytes(path)
    with _workbook_errors(path):
        # The old format is not packed, and cannot hold more than 17 million cells a sheet.
        if not content.startswith(_OLD_FORMAT):
            _check_workbook_size(path, content)
        book = fastexcel.read_excel(content)
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible":
                yield Sheet(path, book, name, sheet.to_polars())


@contextmanager
def _workbook_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A damaged xls file can make the library panic, with an error that it does not export.
        is_panic = type(error).__name__ == "PanicException"
        if not (is_panic or isinstance(error, (fastexcel.FastExcelError, *_ZIP_FAULTS))):
            raise
        cause = "this is not a readable workbook; if a spreadsheet opens it, save it as CSV or xlsx"
        raise InputError(path, cause) from error


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, a number has been rounded to nine decimals."""
    error = (text.cast(pl.Float64, strict=False) - numbers).abs()
    return text.zip_with(((error == 0) | (error > 1e-9)).fill_null(True), numbers.cast(pl.String))


def _check_workbook_size(path: Path, content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if (size := sum(part.file_size for part in archive.infolist())) > MAX_WORKBOOK_BYTES:
            limit = MAX_WORKBOOK_BYTES // MIB
            raise InputError(path, f"it unpacks to over the limit of {limit:,} MiB; save it as CSV")
        require_memory(_MEMORY_FACTOR * size, f"Reading {path}")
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

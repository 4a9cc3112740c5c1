"""Users' files: what their names say, and the one way to get at their bytes or lines."""

import gzip
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import IO, Any, TypeVar

from prepablate_engine.files.limits import MAX_FILE_BYTES, MAX_LINE_BYTES, MIB
from prepablate_store.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

DECOMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".zst": zstd.open, ".zstd": zstd.open}
# A file larger than this is measured before it is kept, so that refusing one takes no memory.
UNMEASURED_BYTES = 256 * MIB
# How Spark, Arrow and Dask name the files into which they cut one table.
_PART = r"part-\d{5}\b|part-\d+\.parquet|part\.\d+\."

Piece = TypeVar("Piece", bound=Sized)


def format_suffix(path: Path) -> str:
    """The suffix that says what a file holds: `.csv` for `Data.CSV.gz`."""
    inner = path.with_suffix("") if is_compressed(path) else path
    return inner.suffix.lower()


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in DECOMPRESSORS


def is_part(path: Path) -> bool:
    """Whether this is one of the files of a table that was saved as a folder."""
    return bool(re.match(_PART, path.name)) or format_suffix(path.parent) == ".parquet"


def dataset_name(path: Path) -> str:
    """The name of the file, or of the folder that it is a part of, without its suffixes."""
    return (path.absolute().parent if is_part(path) else path).name.lstrip(".").partition(".")[0]


def list_folder(folder: Path) -> list[Path]:
    """The files in `folder` but hidden ones and office programs' lock files."""
    with _file_errors(folder):
        entries = sorted(folder.iterdir())
    return [path for path in entries if not path.is_dir() and not path.name.startswith((".", "~$"))]


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed."""
    with _file_errors(path), DECOMPRESSORS.get(path.suffix.lower(), open)(path, "rb") as file:
        yield file


def text_blocks(path: Path, characters: int = 1 << 16) -> Iterator[str]:
    """A text file in runs of whole lines, each ended by `\\n` whichever system wrote it."""
    line = 1
    with opened(path) as file, TextIOWrapper(file, "utf-8-sig", "surrogateescape") as text:
        while block := text.read(characters):
            if begun := len(block) - 1 - block.rfind("\n"):
                rest = text.readline(MAX_LINE_BYTES).removesuffix("\n")
                if begun + len(rest) > MAX_LINE_BYTES:
                    cause = f"a line is over {MAX_LINE_BYTES // MIB} MiB, the limit"
                    raise InputError(path, cause, line + block.count("\n"))
                block += rest + "\n"
            try:
                block.encode()
            except UnicodeEncodeError as error:
                line += block.count("\n", 0, error.start)
                raise InputError(path, "this is not UTF-8 text; save it as UTF-8", line) from None
            line += block.count("\n")
            yield block


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line without its ending, and its number from 1. Any size takes the same memory."""
    return enumerate((line for block in text_blocks(path) for line in block[:-1].split("\n")), 1)


def read_lines(path: Path) -> list[str]:
    blocks = within_limit(path, text_blocks(path, MIB))
    return [line for block in blocks for line in block[:-1].split("\n")]


def read_bytes(path: Path) -> bytes:
    return b"".join(within_limit(path, _chunks(path)))


def within_limit(path: Path, pieces: Iterable[Piece]) -> Iterator[Piece]:
    """The pieces of a file that is to be kept in memory, unless it is empty or too large."""
    size = 0
    for piece in pieces:
        if size <= UNMEASURED_BYTES < (size := size + len(piece)):
            decompressed_size(path)
        yield piece
    if size == 0:
        raise InputError(path, "the file is empty")


def decompressed_size(path: Path) -> int:
    """A file past the limit is refused."""
    size = 0
    for length in map(len, _chunks(path)) if is_compressed(path) else [path.stat().st_size]:
        if (size := size + length) > MAX_FILE_BYTES:
            cause = f"it holds over {MAX_FILE_BYTES // MIB:,} MiB, which is the limit"
            raise InputError(path, cause)
    return size


def _chunks(path: Path) -> Iterator[bytes]:
    with opened(path) as file:
        while chunk := file.read(MIB):
            yield chunk


@contextmanager
def _file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except EOFError as error:
        raise InputError(path, "the compressed data is truncated") from error
    except (zstd.ZstdError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(path, f"it cannot be decompressed: {error}") from error
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error

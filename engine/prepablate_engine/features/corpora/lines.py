"""Files a piece at a time, so that a corpus of any size takes the same memory."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import IO, cast

from prepablate_engine.files.limits import MAX_LINE_BYTES, MIB
from prepablate_engine.files.opening import DECOMPRESSORS, zstd
from prepablate_store.errors import InputError


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed."""
    decompress = DECOMPRESSORS.get(path.suffix.lower())
    try:
        with decompress(path) if decompress else path.open("rb") as file:
            yield cast("IO[bytes]", file)
    except (OSError, EOFError, zstd.ZstdError, zlib.error) as error:
        raise InputError(path, getattr(error, "strerror", None) or str(error)) from error


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line without its ending, and its number from 1."""
    try:
        with opened(path) as file, TextIOWrapper(file, encoding="utf-8-sig") as text:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE_BYTES), ""), 1):
                if len(line) == MAX_LINE_BYTES:
                    raise InputError(path, f"the line is over {MAX_LINE_BYTES // MIB} MiB", number)
                yield number, line.removesuffix("\n")
    except UnicodeDecodeError as error:
        raise InputError(path, "this is not UTF-8 text; save it as UTF-8") from error

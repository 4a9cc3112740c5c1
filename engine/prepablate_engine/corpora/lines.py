"""Text files a line at a time, so that a corpus of any size takes the same memory."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from prepablate_engine.limits import MAX_LINE_BYTES, MIB
from prepablate_store.errors import InputError


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line without its ending, and its number from 1."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES), ""), 1):
                if len(line) == MAX_LINE_BYTES:
                    raise InputError(path, f"the line is over {MAX_LINE_BYTES // MIB} MiB", number)
                yield number, line.removesuffix("\n")
    except UnicodeDecodeError as error:
        raise InputError(path, "this is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error

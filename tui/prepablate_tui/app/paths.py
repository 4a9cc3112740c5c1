"""Paths as people type them."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path

MOST_ENTRIES = 5_000


def at_home(typed: str) -> str:
    """With `~` spelled out. Unlike `Path.expanduser`, this leaves an unknown user as typed."""
    return os.path.expanduser(typed)  # noqa: PTH111


def completions(typed: str) -> list[str]:
    """The paths that start with `typed`. A folder's ends in a slash."""
    start = typed.rpartition("/")[2]
    folder = typed.removesuffix(start)
    with suppress(OSError, ValueError), os.scandir(Path(at_home(folder))) as entries:
        return sorted(
            folder + entry.name + "/" * entry.is_dir()
            for entry in islice((e for e in entries if e.name.startswith(start)), MOST_ENTRIES)
            if (start or not entry.name.startswith(".")) and entry.name.isprintable()
        )
    return []

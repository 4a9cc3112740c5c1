"""Vectors on disk, found by what they were computed from."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from prepablate_store.errors import UserError

_SECONDS_TO_WAIT_FOR_OTHERS = 120


def key_of(*parts: object) -> bytes:
    return hashlib.sha256(ascii(parts).encode()).digest()[:16]


class VectorCache:
    """One SQLite file for each model, which several runs may fill at once."""

    def __init__(self, name: str) -> None:
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
        self.path = Path(home, "prepablate", "vectors", f"{name}.sqlite")

    def find(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        query = "SELECT key, vector FROM vectors WHERE key = ?"
        with self._transaction() as database:
            return dict(row for key in keys for row in database.execute(query, [key]))

    def add(self, vectors: Mapping[bytes, bytes]) -> None:
        """A vector that another run stored first stays, so that it never changes once read."""
        with self._transaction() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, _SECONDS_TO_WAIT_FOR_OTHERS)) as database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB)"
                )
                with database:
                    yield database
        except (OSError, sqlite3.Error) as error:
            raise UserError(
                f"The cache of vectors, {self.path}, cannot be used ({error}). Delete it if it is "
                "damaged, or set XDG_CACHE_HOME to a folder that has room."
            ) from error

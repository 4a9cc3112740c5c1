"""Vectors on disk, found by what they were computed from."""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np

from prepablate_engine.data.vectors import Vectors
from prepablate_engine.features.embeddings.model import Marked
from prepablate_engine.notices import notify
from prepablate_engine.wording import counted
from prepablate_store.errors import UserError
from prepablate_store.folders import cache_folder

Compute = Callable[[Sequence[Marked]], Iterable[tuple[list[int], Vectors]]]
"""Gives batch after batch: the places of some of the sentences, and their vectors."""

SECONDS_BETWEEN_NOTICES = 30
# Fewer take seconds, and need no explaining.
MANY_SENTENCES = 500
_SECONDS_TO_WAIT_FOR_OTHERS = 120


class VectorCache:
    """One SQLite file for each model, which several runs may fill at once."""

    def __init__(self, name: str) -> None:
        self.path = cache_folder() / "vectors" / f"{name}.sqlite"

    def vectors(self, sentences: Sequence[Marked], compute: Compute, model: str) -> Vectors:
        """Only new ones are computed. Each batch is stored, so an interruption loses little."""
        found = self._find(dict.fromkeys(sentences))
        if new := [each for each in dict.fromkeys(sentences) if each not in found]:
            if len(new) >= MANY_SENTENCES:
                known = f" {len(found):,} more are there already." * bool(found)
                notify(
                    f"Running {model} on {counted(len(new), 'sentence')}. The results are kept in "
                    f"{self.path}.{known}"
                )
            self._fill(new, compute, model)
            found |= self._find(new)
        return np.array([np.frombuffer(found[each], "<f4") for each in sentences])

    def _find(self, sentences: Iterable[Marked]) -> dict[Marked, bytes]:
        query = "SELECT vector FROM vectors WHERE key = ?"
        with self._transaction() as database:
            return {s: row[0] for s in sentences for row in database.execute(query, [_key(s)])}

    def _fill(self, sentences: Sequence[Marked], compute: Compute, model: str) -> None:
        done, last_notice = 0, time.monotonic()
        for places, vectors in compute(sentences):
            if not np.isfinite(vectors).all():
                raise UserError(f"The model {model} gives numbers that are not finite.")
            keys = (_key(sentences[place]) for place in places)
            rows = zip(keys, map(np.ndarray.tobytes, vectors.astype("<f4")), strict=True)
            with self._transaction() as database:
                # A vector that another run stored first stays, so none changes once it is read.
                database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
            done += len(places)
            if time.monotonic() - last_notice > SECONDS_BETWEEN_NOTICES:
                notify(f"{model} has read {done:,} of {len(sentences):,} sentences.")
                last_notice = time.monotonic()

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


def _key(sentence: Marked) -> bytes:
    return hashlib.sha256(ascii(tuple(sentence)).encode()).digest()[:16]

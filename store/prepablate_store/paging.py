"""A user's query, computed once and then read a page at a time."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, overload

import duckdb
from duckdb import DuckDBPyConnection

from prepablate_store.errors import QueryError
from prepablate_store.schema import CATALOG, literal
from prepablate_store.store import Store
from prepablate_store.store_file import FILE
from prepablate_store.user_sql import check_query, query_errors, user_connection

Values = tuple[Any, ...]

PAGE_ROWS = 256
PAGES_KEPT = 32
# Keeps a runaway join from filling the disk.
MAX_ROWS = 10_000_000


class PagedQuery(Sequence[Values]):
    """Its rows are kept apart from the store, so browsing them never blocks an engine's start."""

    def __init__(self, store: Store, query: str) -> None:
        self.columns: list[str] = []
        self.truncated = False
        """Whether there were more than `MAX_ROWS`."""
        self._store = store
        self._query = query
        self._rows = 0
        self._held = ExitStack()
        self._connection: DuckDBPyConnection | None = None
        self._cancelled = threading.Event()
        self._ended = threading.Event()
        self._page = lru_cache(PAGES_KEPT)(self._read_page)

    def run(self) -> None:
        """Compute the rows. Meanwhile, another thread may `cancel`."""
        try:
            with ExitStack() as stack, query_errors():
                self._connection = stack.enter_context(user_connection(self._store, self._query))
                stack.callback(setattr, self, "_connection", None)
                self._materialise(self._connection)
                self._held = stack.pop_all()
        except QueryError as error:
            if self._cancelled.is_set():
                raise QueryError("Cancelled.") from error
            raise
        finally:
            self._ended.set()

    def _materialise(self, connection: DuckDBPyConnection) -> None:
        check_query(self._store, connection, self._query)
        # Not every statement gives rows.
        if (relation := connection.sql(self._query)) is not None:
            self.columns = relation.columns
            relation.limit(MAX_ROWS + 1).create("memory.main.result")
            [(rows,)] = connection.execute("SELECT count(*) FROM memory.result").fetchall()
            self._rows, self.truncated = min(rows, MAX_ROWS), rows > MAX_ROWS
        connection.execute(f"USE memory; DETACH {CATALOG}; DETACH DATABASE IF EXISTS {FILE}")

    def cancel(self) -> None:
        """Return once `run` has, which must have been called."""
        self._cancelled.set()
        # An interrupt that falls between two statements is lost.
        while not self._ended.wait(0.02):
            if connection := self._connection:
                with suppress(duckdb.ConnectionException):
                    connection.interrupt()

    def close(self) -> None:
        self.cancel()
        self._held.close()

    def __len__(self) -> int:
        return self._rows

    @overload
    def __getitem__(self, index: int) -> Values: ...
    @overload
    def __getitem__(self, index: slice) -> list[Values]: ...
    def __getitem__(self, index: int | slice) -> Values | list[Values]:
        rows = range(self._rows)[index]
        if isinstance(rows, range):
            return [self[row] for row in rows]
        page, place = divmod(rows, PAGE_ROWS)
        return self._page(page)[place]

    def __iter__(self) -> Iterator[Values]:
        """On a cursor of its own, so that one thread can export while another pages."""
        with query_errors(), self._cursor() as cursor:
            cursor.execute(f"FROM memory.result LIMIT {MAX_ROWS}")
            while rows := cursor.fetchmany(2048):
                yield from rows

    def write_parquet(self, target: Path) -> None:
        with query_errors(), self._cursor() as cursor:
            rows = f"FROM memory.result LIMIT {MAX_ROWS}"
            cursor.execute(f"COPY ({rows}) TO {literal(target)} (FORMAT parquet)")

    def _read_page(self, page: int) -> list[Values]:
        # Not by rowid, which a column of that name would hide.
        rows = f"FROM memory.result LIMIT {PAGE_ROWS} OFFSET {page * PAGE_ROWS}"
        with query_errors(), self._cursor() as cursor:
            try:
                return cursor.execute(rows).fetchall()
            except OverflowError:
                # An interval can be longer than Python's.
                return cursor.execute(f"SELECT COLUMNS(*)::VARCHAR {rows}").fetchall()

    def _cursor(self) -> DuckDBPyConnection:
        if self._connection is None:
            raise QueryError("These results have been replaced by those of another query.")
        return self._connection.cursor()

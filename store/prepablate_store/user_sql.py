"""A user's own SQL. It runs in the user's process and can change nothing in the store."""

import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeVar

import duckdb
from duckdb import DuckDBPyConnection, StatementType

from prepablate_store.errors import QueryError
from prepablate_store.schema import (
    CATALOG,
    create_schema,
    literal,
    new_connection,
)
from prepablate_store.scratch import scratch_folder
from prepablate_store.snapshot import copy_into
from prepablate_store.store import Store
from prepablate_store.store_file import LOG_SUFFIXES

T = TypeVar("T")

READS_ONLY = "The store is read-only here. To change a copy, make one with `prepablate snapshot`."
# MULTI is how DuckDB reports a PIVOT.
QUERIES = (
    StatementType.SELECT,
    StatementType.MULTI,
    StatementType.EXPLAIN,
    StatementType.PRAGMA,
    StatementType.CALL,
    StatementType.COPY,
)


@contextmanager
def stream_query(store: Store, query: str) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
    """Yield a query's column names and its rows, which are computed as they are taken."""
    # Before any snapshot is made, so that a refusal costs a live engine nothing.
    with new_connection() as parser:
        check_query(store, parser, query)
    with user_connection(store, query) as connection, query_errors():
        result = interruptibly(connection, lambda: connection.execute(query))
        pages = iter(lambda: interruptibly(connection, lambda: result.fetchmany(2048)), [])
        yield [column[0] for column in result.description], chain.from_iterable(pages)


def interruptibly(connection: DuckDBPyConnection, work: Callable[[], T]) -> T:
    """Do `work` on another thread: DuckDB can keep this one from ever seeing Ctrl-C."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        try:
            return future.result()
        finally:
            # An interrupt that comes before the query has started is lost.
            while not future.done():
                connection.interrupt()
                wait([future], 0.02)


@contextmanager
def user_connection(store: Store, query: str = "") -> Iterator[DuckDBPyConnection]:
    """A fresh connection for `query`: to the file, or to a snapshot if an engine is alive.

    The store is the current database, `store`; the database `memory` is scratch space.
    """
    with (
        scratch_folder() as spill,
        store.retry(lambda: _connect(store, query)) as connection,
    ):
        connection.execute(f"SET temp_directory = {literal(spill)}")
        yield connection


def _connect(store: Store, query: str) -> DuckDBPyConnection:
    if store.engine() is None:
        file = store.open_file()
        file.define_everything(query)
        return file.connection
    connection = new_connection()
    connection.execute(f"ATTACH ':memory:' AS {CATALOG}; USE {CATALOG}")
    create_schema(connection)
    with query_errors():
        copy_into(connection, store).show_in(connection)
    return connection


def check_query(store: Store, connection: DuckDBPyConnection, query: str) -> None:
    """Refuse anything but one statement that reads."""
    if re.search("[\0\ud800-\udfff]", query):
        raise QueryError("The query is not UTF-8 text.")
    with query_errors():
        statements = connection.extract_statements(query)
    if len(statements) != 1:
        raise QueryError(f"Give exactly one SQL statement; this has {len(statements)}.")
    if statements[0].type not in QUERIES:
        raise QueryError(READS_ONLY)
    if re.search(r"\b(copy|export)\b", query, re.IGNORECASE):
        own = {f"{store.path}{suffix}" for suffix in ("", ".lock", *LOG_SUFFIXES)}
        if re.search(r"\boverwrite\b", query, re.IGNORECASE):
            # With this option, COPY empties the folder that it writes to.
            own.update(map(str, store.path.parents))
        if not own.isdisjoint(_files_named(query)):
            raise QueryError("That would overwrite the store. Name another file.")


def _files_named(query: str) -> Iterator[str]:
    """The file for everything in `query` that DuckDB could take for a file's name."""
    names = r"""'((?:[^']|'')*)'|"([^"]*)"|\$\$(.*?)\$\$|(\w[\w./-]*)"""
    for single, *others in re.findall(names, re.sub(r"(?m)^\s*--.*", "", query)):
        if name := (single.replace("''", "'") or "".join(others)).removeprefix("file://"):
            yield os.path.realpath(os.path.expanduser(name))  # noqa: PTH111


@contextmanager
def query_errors() -> Iterator[None]:
    """Report DuckDB's complaints about a user's query as messages."""
    try:
        yield
    except duckdb.Error as error:
        raise QueryError(READS_ONLY if "read-only mode" in str(error) else str(error)) from error

"""A user's own SQL. It runs in the user's process and can change nothing in the store."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection, StatementType

from prepablate_store.channel import FOLDER_PREFIX
from prepablate_store.errors import QueryError
from prepablate_store.schema import CATALOG, create_schema, literal, new_connection, open_store
from prepablate_store.snapshot import copy_into
from prepablate_store.store import Store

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
    with user_connection(store) as connection, query_errors():
        check_query(store, connection, query)
        result = connection.execute(query)
        pages = iter(lambda: result.fetchmany(2048), [])
        yield [column[0] for column in result.description], chain.from_iterable(pages)


@contextmanager
def user_connection(store: Store) -> Iterator[DuckDBPyConnection]:
    """A fresh connection for one query: to the file, or to a snapshot if an engine is alive.

    The store is the current database, `store`; the database `memory` is scratch space.
    """
    with (
        tempfile.TemporaryDirectory(prefix=FOLDER_PREFIX) as spill,
        store.retry(lambda: _connect(store)) as connection,
    ):
        connection.execute(f"SET temp_directory = {literal(spill)}")
        yield connection


def _connect(store: Store) -> DuckDBPyConnection:
    if store.engine() is None:
        store.require_file()
        return open_store(store.path, read_only=True)
    connection = new_connection()
    connection.execute(f"ATTACH ':memory:' AS {CATALOG}; USE {CATALOG}")
    create_schema(connection)
    copy_into(connection, store).show_in(connection)
    return connection


def check_query(store: Store, connection: DuckDBPyConnection, query: str) -> None:
    """Refuse anything but one statement that reads."""
    with query_errors():
        statements = connection.extract_statements(query)
    if len(statements) != 1:
        raise QueryError(f"Give exactly one SQL statement; this has {len(statements)}.")
    if statements[0].type not in QUERIES:
        raise QueryError(READS_ONLY)
    if re.search(r"\b(copy|export)\b", query, re.IGNORECASE):
        own_files = {Path(f"{store.path}{suffix}") for suffix in ("", ".wal", ".lock")}
        if any(Path(name).expanduser().resolve() in own_files for name in _file_names(query)):
            raise QueryError("That would overwrite the store. Name another file.")


def _file_names(query: str) -> Iterator[str]:
    """Everything in `query` that DuckDB could take for a file's name."""
    for single, double, bare in re.findall(r"""'((?:[^']|'')*)'|"([^"]*)"|([\w./-]+)""", query):
        if len(name := single.replace("''", "'") or double or bare) < 1024:
            yield name.removeprefix("file://")


@contextmanager
def query_errors() -> Iterator[None]:
    """Report DuckDB's complaints about a user's query as messages."""
    try:
        yield
    except duckdb.Error as error:
        raise QueryError(READS_ONLY if "read-only mode" in str(error) else str(error)) from error

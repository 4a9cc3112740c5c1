"""Creating a store, and opening a file only if it is one."""

import os
import re
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from prepablate_store.errors import DamagedLogError, StoreBusyError, StoreError, mention

FORMAT_VERSION = 1
# DuckDB 1.5 cannot read the default format of 2.0, and before 1.4 a log did not say whose it was.
STORAGE_VERSION = "v1.4.0"
CATALOG = "store"
LOG_SUFFIXES = (".wal", ".wal.checkpoint", ".wal.recovery")


def literal(text: str | Path) -> str:
    """Quote text for the statements that take no parameters, such as ATTACH and COMMENT."""
    if re.search("[\ud800-\udfff]", str(text)):
        raise StoreError(f"{text}: DuckDB needs a path to be UTF-8.")
    return "'" + str(text).replace("'", "''") + "'"


def cause_of(error: Exception) -> str:
    return str(error).splitlines()[0].partition(". See also http")[0]


def new_connection() -> DuckDBPyConnection:
    """An empty in-memory database that never downloads extensions or prints."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    return connection


def open_store(path: Path, *, read_only: bool) -> DuckDBPyConnection:
    """Connect to the store at `path`. Anything else is refused."""
    if not path.is_file():
        raise _not_ours(path)
    connection = new_connection()
    try:
        _attach(connection, path, read_only)
        _check_format(connection, path)
    except BaseException:
        connection.close()
        raise
    return connection


def _attach(connection: DuckDBPyConnection, path: Path, read_only: bool) -> None:
    # ATTACH with a type, because connect() would take a CSV or SQLite file for a database.
    mode = "READ_ONLY" if read_only else "READ_WRITE"
    try:
        connection.execute(
            f"ATTACH {literal(path)} AS {CATALOG} (TYPE duckdb, {mode}); USE {CATALOG}"
        )
    except duckdb.Error as error:
        cause = cause_of(error)
        if "Could not set lock" in cause or "Unique file handle conflict" in cause:
            holder = cause.partition("lock is held in ")[2].partition(". ")[0] or "another program"
            raise StoreBusyError(
                f"{path} is open in {holder}. Close it there and try again."
            ) from error
        if "not a valid DuckDB database" in cause:
            raise _not_ours(path) from error
        message = f"{path} cannot be opened: {cause}"
        if damage := re.search(r'\.wal": Corrupt WAL file: entry at byte position (\d+)', cause):
            raise DamagedLogError(message, int(damage[1])) from error
        if "WAL" in cause:
            message += f"\nIf the file was restored or replaced, move {path}.wal away."
        raise StoreError(message) from error


def _check_format(connection: DuckDBPyConnection, path: Path) -> None:
    try:
        [(version,)] = connection.execute("SELECT max(version) FROM stored_format").fetchall()
    except (duckdb.CatalogException, duckdb.BinderException) as error:
        raise _not_ours(path) from error
    if version != FORMAT_VERSION:
        raise StoreError(
            f"{path} has store format {version}, and this prepablate reads format "
            f"{FORMAT_VERSION}. Upgrade prepablate, or name another file with {mention('store')}."
        )


def _not_ours(path: Path) -> StoreError:
    return StoreError(
        f"{path} is not a prepablate store. Name another file with {mention('store')}."
    )


def create_schema(connection: DuckDBPyConnection) -> None:
    """Create the tables, and the views with their comments, in the current database."""
    sources = sorted(files(__package__).joinpath("sql").iterdir(), key=lambda file: file.name)
    comments: dict[str, dict[str, str]] = {}
    connection.begin()
    for source in sources:
        text = source.read_text(encoding="utf-8")
        if source.name.endswith(".sql"):
            connection.execute(text)
        else:
            for section, entries in tomllib.loads(text).items():
                comments.setdefault(section, {}).update(entries)
    connection.execute(f"INSERT INTO stored_format VALUES ({FORMAT_VERSION})")
    connection.execute(";".join(_comment_statements(connection, comments)))
    connection.commit()


def _comment_statements(
    connection: DuckDBPyConnection, comments: dict[str, dict[str, str]]
) -> Iterator[str]:
    for view, about in comments["views"].items():
        yield f"COMMENT ON VIEW {view} IS {literal(about)}"
    meanings = {view: comments["columns"] | comments.get(view, {}) for view in comments["views"]}
    columns = connection.execute(
        "SELECT table_name, column_name FROM duckdb_columns() "
        "WHERE database_name = current_database() AND NOT internal "
        "AND NOT starts_with(table_name, 'stored_')"
    ).fetchall()
    for view, column in columns:
        yield f'COMMENT ON COLUMN {view}."{column}" IS {literal(meanings[view][column])}'


@contextmanager
def building(path: Path, allowed: int = 0o666) -> Iterator[DuckDBPyConnection]:
    """Yield a new store to fill. It appears at `path` whole, or not at all.

    The file has no permission that is not `allowed`.
    DuckDB's own creation is not atomic: a kill or a failed write leaves an unopenable file.
    """
    check_writable_name(path)
    try:
        with tempfile.TemporaryDirectory(prefix=draft_prefix(path), dir=path.parent) as folder:
            draft = Path(folder, "draft.duckdb")
            with new_connection() as connection:
                connection.execute(
                    f"ATTACH {literal(draft)} AS {CATALOG} "
                    f"(STORAGE_VERSION {literal(STORAGE_VERSION)}); USE {CATALOG}"
                )
                create_schema(connection)
                yield connection
                connection.execute("CHECKPOINT")
            # The log of a deleted store would be replayed into the new one.
            for suffix in LOG_SUFFIXES:
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            draft.chmod(draft.stat().st_mode & allowed)
            draft.rename(path)
    except duckdb.Error as error:
        raise StoreError(f"{path} cannot be written: {cause_of(error)}") from error
    except OSError as error:
        raise StoreError(f"{path} cannot be written: {os.strerror(error.errno or 0)}") from error


def check_writable_name(path: Path) -> None:
    # DuckDB takes it for the start of a URL's query, and puts its log in another place.
    if "?" in str(path):
        raise StoreError(f"{path} cannot be written: DuckDB allows no ? in a database's path.")


def draft_prefix(path: Path) -> str:
    return f".{path.name}.draft-"


def stored_tables(connection: DuckDBPyConnection) -> dict[str, dict[str, str]]:
    """Each table's columns and their types."""
    tables: dict[str, dict[str, str]] = {}
    for table, column, data_type in connection.execute(
        "SELECT table_name, column_name, data_type FROM duckdb_columns() "
        "WHERE database_name = current_database() AND starts_with(table_name, 'stored_') "
        "ORDER BY table_name, column_index"
    ).fetchall():
        tables.setdefault(table, {})[column] = data_type
    return tables

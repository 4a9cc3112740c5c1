"""Creating a store, and rebuilding one whose format or views are not today's.

DuckDB's commits survive any kill, but its creation of a file and its changes of schema do not.
So both happen in a draft, which takes the store's name only when it is whole.
"""

import logging
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from prepablate_store.errors import StoreError, UserError
from prepablate_store.folders import cache_folder
from prepablate_store.schema import (
    CATALOG,
    FORMAT_VERSION,
    cause_of,
    create_schema,
    definitions,
    identifier,
    literal,
    new_connection,
    schema_digest,
    stored_tables,
)
from prepablate_store.scratch import scratch_folder
from prepablate_store.store_file import FILE, LOG_SUFFIXES, StoreFile, attach

# DuckDB 1.5 cannot read the default format of 2.0, and before 1.4 a log did not say whose it was.
STORAGE_VERSION = "v1.4.0"

# What a database defines. `owner` is the object's own name or, if it has one, its table's.
OBJECTS = """
    SELECT kind, lower(owner), sql FROM (
        SELECT 'TABLE', table_name, sql, database_name, schema_name FROM duckdb_tables()
        UNION SELECT 'VIEW', view_name, sql, database_name, schema_name FROM duckdb_views()
        UNION SELECT 'INDEX', table_name, sql, database_name, schema_name FROM duckdb_indexes()
        UNION SELECT 'TRIGGER', table_name, sql, database_name, schema_name FROM duckdb_triggers()
        UNION SELECT
            if(function_type = 'macro', 'MACRO', 'MACRO TABLE'), function_name, macro_definition,
            database_name, schema_name
        FROM duckdb_functions()
    ) objects(kind, owner, sql, database_name, schema_name)
    WHERE database_name = ? AND schema_name = 'main'
"""


@contextmanager
def building(path: Path, allowed: int = 0o666) -> Iterator[DuckDBPyConnection]:
    """Yield a new store to fill. The file has no permission that is not `allowed`."""
    with _new_database(path, allowed) as connection:
        try:
            _copy_template(connection)
        except (UserError, OSError):
            # There may be no home folder, or no room in it.
            create_schema(connection)
        yield connection


def _copy_template(connection: DuckDBPyConnection) -> None:
    """Binding the views takes most of a small study's time, so an empty store is kept for that."""
    cache = cache_folder()
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    if cache.stat().st_uid != os.getuid():
        raise PermissionError(cache)
    if not (template := cache / f"empty-{schema_digest()}.duckdb").exists():
        with _new_database(template, 0o600) as empty:
            create_schema(empty)
    try:
        attach(connection, template, "template", "READ_ONLY")
        connection.execute(f"COPY FROM DATABASE template TO {CATALOG}")
    except (StoreError, duckdb.Error) as error:
        template.unlink()
        raise StoreError(f"{template} is damaged") from error
    finally:
        connection.execute("DETACH DATABASE IF EXISTS template")


@contextmanager
def _new_database(path: Path, allowed: int) -> Iterator[DuckDBPyConnection]:
    with _draft_of(path) as draft:
        with new_connection() as connection:
            connection.execute(
                f"ATTACH {literal(draft)} AS {CATALOG} "
                f"(STORAGE_VERSION {literal(STORAGE_VERSION)}); USE {CATALOG}"
            )
            yield connection
            connection.execute("CHECKPOINT")
        draft.chmod(draft.stat().st_mode & allowed)


def bring_up_to_date(path: Path) -> None:
    """Leave nothing in the store that a writer would evaluate but today's own definitions.

    The caller holds the store's lock. Users' own tables, views and macros are kept.
    """
    # Opening for writing would fold another program's log into a file that may not be ours.
    with closing(StoreFile(path)) as file:
        is_older = file.version < FORMAT_VERSION
    if is_older or not _is_up_to_date(path):
        _rebuild(path)


def _is_up_to_date(path: Path) -> bool:
    with new_connection() as connection:
        connection.execute(";".join(definition.sql for definition in definitions()))
        attach(connection, path, FILE, "READ_ONLY")
        ours, theirs = (
            {(kind, name, _in_fixed_order(sql)) for kind, name, sql in objects}
            for objects in (
                connection.execute(OBJECTS, ["memory"]).fetchall(),
                _objects_under_our_names(connection, FILE),
            )
        )
        return ours == theirs


def _in_fixed_order(sql: str) -> str:
    """DuckDB shuffles the lists of `* EXCLUDE (...)` and `* REPLACE (...)` as it saves a view."""
    lists = r"(?<=EXCLUDE \(|REPLACE \()(?:[^()]|\((?:[^()]|\([^()]*\))*\))*"
    return re.sub(lists, lambda found: ", ".join(sorted(found[0].split(", "))), sql)


def _objects_under_our_names(
    connection: DuckDBPyConnection, database: str
) -> set[tuple[str, str, str]]:
    """These include any macro that would take the place of one of DuckDB's functions."""
    our_names = {definition.name for definition in definitions()}
    built_in = "SELECT lower(function_name) FROM duckdb_functions() WHERE internal"
    functions = {name for (name,) in connection.execute(built_in).fetchall()}
    return {
        (kind, name, sql)
        for kind, name, sql in connection.execute(OBJECTS, [database]).fetchall()
        if name in our_names or (kind.startswith("MACRO") and name in functions)
    }


def _rebuild(path: Path) -> None:
    with _draft_of(path) as draft:
        # The log must be empty before the file is replaced, as the two cannot change at once.
        with new_connection() as connection:
            attach(connection, path, FILE, "READ_WRITE")
            connection.execute(f"CHECKPOINT {FILE}")
        # Only a copy of the bytes keeps users' views without binding them.
        shutil.copy2(path, draft)
        with suppress(PermissionError):
            os.chown(draft, -1, path.stat().st_gid)
            os.chown(draft, path.stat().st_uid, -1)
        with closing(StoreFile(path)) as old:
            with new_connection() as connection:
                attach(connection, draft, CATALOG, "READ_WRITE")
                _remove_ours(connection, old)
                connection.execute(f"CHECKPOINT {CATALOG}; USE {CATALOG}")
                create_schema(connection)
            attach(old.connection, draft, "draft", "READ_WRITE")
            for table in sorted(stored_tables().keys() - {"stored_format"}):
                old.rows(f"INSERT INTO draft.main.{table} FROM {table}")
            old.connection.execute("CHECKPOINT draft")


def _remove_ours(connection: DuckDBPyConnection, old: StoreFile) -> None:
    doomed = {(kind, name) for kind, name, _ in _objects_under_our_names(connection, CATALOG)}
    doomed |= {("TABLE", name.lower()) for name in old.plain_tables.difference(old.users_tables())}
    for kind, name in sorted(doomed):
        target = f"{CATALOG}.main.{identifier(name)}"
        if kind == "TABLE" and not name.startswith("stored_"):
            connection.execute(f"ALTER TABLE {target} RENAME TO {identifier(f'my_{name}')}")
            logging.getLogger(__name__).warning(
                "Your table %s is now my_%s, since a view of the store has its name.", name, name
            )
        elif kind not in ("INDEX", "TRIGGER"):
            connection.execute(f"DROP {kind} {target} CASCADE")


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    check_writable_name(path)
    try:
        with scratch_folder(path.parent, hidden=True) as folder:
            yield (draft := folder / "draft.duckdb")
            # The log of a deleted store would be replayed into the new one.
            for suffix in LOG_SUFFIXES:
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            draft.rename(path)
    except duckdb.Error as error:
        raise StoreError(f"{path} cannot be written: {cause_of(error)}") from error
    except OSError as error:
        raise StoreError(f"{path} cannot be written: {os.strerror(error.errno or 0)}") from error


def check_writable_name(path: Path) -> None:
    # DuckDB takes it for the start of a URL's query, and puts its log in another place.
    if "?" in str(path):
        raise StoreError(f"{path} cannot be written: DuckDB allows no ? in a database's path.")

"""Reading a store's file as data, whoever wrote it.

A DuckDB file can define views, macros and generated columns, and these can read and write other
files. So the file is attached out of every query's sight, and only its plain tables are reached,
through views that this code defines. The same views show an older format as today's.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from prepablate_store import schema
from prepablate_store.errors import DamagedLogError, StoreBusyError, StoreError, mention
from prepablate_store.reader import ConnectionReader, Row
from prepablate_store.schema import CATALOG, Definition, cause_of, identifier, literal

FILE = "file"
TABLES = "tables"
"""The database in which views of the file stand in for today's tables."""
LOG_SUFFIXES = (".wal", ".wal.checkpoint", ".wal.recovery")
ABOUT_THE_CATALOG = re.compile(r"duckdb_|information_schema|pg_", re.IGNORECASE)
PLAIN_TABLES = """
    SELECT table_name AS name FROM duckdb_tables()
    WHERE database_name = ? AND schema_name = 'main' AND NOT contains(sql, ' GENERATED ALWAYS AS')
"""
"""Those that can be read without evaluating anything."""


class StoreFile(ConnectionReader):
    """A read-only connection. Binding every view takes long, so each is made when first named."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise _not_ours(path)
        super().__init__(schema.new_connection())
        self.path = path
        try:
            attach(self.connection, path, FILE, "READ_ONLY")
            self.plain_tables = self._find_plain_tables()
            self.version = self._read_version()
            self.connection.execute(f"DETACH {FILE}")
            attach(self.connection, path, FILE, "READ_ONLY, HIDDEN true")
            self.connection.execute(
                f"ATTACH ':memory:' AS {TABLES} (HIDDEN true); ATTACH ':memory:' AS {CATALOG}"
            )
        except BaseException:
            self.close()
            raise
        self._pending = [(TABLES, definition) for definition in self._stand_ins()]
        self._pending += [(CATALOG, each) for each in schema.definitions() if each.kind != "TABLE"]

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        if ABOUT_THE_CATALOG.search(sql):
            self.define_everything(sql)
        else:
            self._define(_words(sql))
        return super().rows(sql, parameters)

    def define_everything(self, query: str) -> None:
        """Prepare `connection` for any query. Comments are slow, and wait for one that asks."""
        self._define({definition.name for _, definition in self._pending})
        if ABOUT_THE_CATALOG.search(query):
            schema.comment_on_views(self.connection)
        for table in self.users_tables():
            self.connection.execute(
                f"CREATE VIEW IF NOT EXISTS {identifier(table)} "
                f"AS FROM {FILE}.main.{identifier(table)}"
            )

    def users_tables(self) -> list[str]:
        ours = schema.stored_tables().keys() | _words(self._upgrade())
        return sorted(
            table
            for table in self.plain_tables
            if not (table.startswith("stored_") and table in ours)
        )

    def close(self) -> None:
        self.connection.close()

    def _find_plain_tables(self) -> set[str]:
        plain = {name for (name,) in self.connection.execute(PLAIN_TABLES, [FILE]).fetchall()}
        named_as_ours = self.connection.execute(
            "SELECT name FROM (SELECT view_name AS name, schema_name FROM duckdb_views() "
            "UNION SELECT table_name, schema_name FROM duckdb_tables()) "
            "WHERE schema_name = 'main' AND starts_with(lower(name), 'stored_')"
        ).fetchall()
        for (name,) in named_as_ours:
            if name not in plain:
                raise self._altered(f"{name} is no longer a plain table")
        return plain

    def _read_version(self) -> int:
        try:
            query = f"SELECT max(version)::INTEGER FROM {FILE}.main.stored_format"
            [(version,)] = self.connection.execute(query).fetchall()
        except (duckdb.ProgrammingError, duckdb.DataError) as error:
            raise _not_ours(self.path) from error
        if version not in range(1, schema.FORMAT_VERSION + 1):
            raise StoreError(
                f"{self.path} has store format {version}, and this prepablate reads formats up to "
                f"{schema.FORMAT_VERSION}. Upgrade prepablate, or name another file with "
                f"{mention('store')}."
            )
        return version

    def _upgrade(self) -> str:
        """The views that compute today's tables from those of the file's format."""
        if self.version == schema.FORMAT_VERSION:
            return ""
        text = (schema.SQL_FOLDER / "upgrades" / f"{self.version}.sql").read_text(encoding="utf-8")
        return re.sub(r"\bold\.(?=stored_)", f"{FILE}.main.", text)

    def _stand_ins(self) -> list[Definition]:
        upgrade = schema.parse_definitions(self._upgrade())
        computed = {definition.name for definition in upgrade}
        carried_over = [
            Definition("VIEW", table, f" AS FROM {FILE}.main.{table}")
            if table in self.plain_tables or self.version == schema.FORMAT_VERSION
            else Definition("VIEW", table, " AS SELECT 0 LIMIT 0")
            for table in schema.stored_tables()
            if table not in computed
        ]
        return carried_over + upgrade

    def _define(self, names: set[str]) -> None:
        """Create whatever has one of these names, after all that it mentions in turn."""
        needed = []
        for database, definition in reversed(self._pending):
            if definition.name in names:
                needed.append((database, definition))
                names |= _words(definition.rest)
        current = None
        try:
            for database, definition in reversed(needed):
                if database != current:
                    self.connection.execute(f"SET search_path = '{database}.main,{TABLES}.main'")
                    current = database
                self.connection.execute(self._with_todays_columns(definition))
                self._pending.remove((database, definition))
        except duckdb.ProgrammingError as error:
            raise self._altered(cause_of(error)) from error
        self.connection.execute(f"SET search_path = '{CATALOG}.main,{TABLES}.main'")

    def _with_todays_columns(self, definition: Definition) -> str:
        if (columns := schema.stored_tables().get(definition.name)) is None:
            return definition.sql
        query = definition.rest.lstrip().removeprefix("AS")
        is_older = self.version < schema.FORMAT_VERSION
        present = self.connection.sql(query).columns if is_older else columns
        casts = ", ".join(
            f"{identifier(name) if name in present else 'NULL'}::{kind} AS {identifier(name)}"
            for name, kind in columns.items()
        )
        return f"CREATE VIEW {definition.name} AS SELECT {casts} FROM ({query})"

    def _altered(self, cause: str) -> StoreError:
        return StoreError(f"{self.path} was altered by another program, and is refused: {cause}")


def _words(sql: str) -> set[str]:
    return set(re.findall(r"\w+", sql.lower()))


def attach(connection: DuckDBPyConnection, path: Path, name: str, options: str) -> None:
    # With a type, because DuckDB would take a CSV or SQLite file for a database.
    try:
        connection.execute(f"ATTACH {literal(path)} AS {name} (TYPE duckdb, {options})")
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


def _not_ours(path: Path) -> StoreError:
    return StoreError(
        f"{path} is not a prepablate store. Name another file with {mention('store')}."
    )

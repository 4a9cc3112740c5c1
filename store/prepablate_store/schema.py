"""Today's tables and views, as the files in sql/ define them."""

import hashlib
import os
import re
import resource
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from prepablate_store.errors import StoreError, is_out_of_memory

FORMAT_VERSION = 2
CATALOG = "store"
SQL_FOLDER = files(__package__) / "sql"

Columns = dict[str, str]
"""A table's columns in order, each with its type."""


@dataclass(frozen=True)
class Definition:
    """A statement `CREATE kind name rest`. The kind is TABLE, VIEW or MACRO."""

    kind: str
    name: str
    rest: str

    @property
    def sql(self) -> str:
        return f"CREATE {self.kind} {self.name}{self.rest}"


def parse_definitions(text: str) -> list[Definition]:
    """Each statement must start a line with CREATE, and end one with its semicolon."""
    code = re.sub(r"(?m)^\s*--.*", "", text)
    return [Definition(*parts) for parts in re.findall(r"(?ms)^CREATE (\w+) (\w+)(.*?);$", code)]


@cache
def definitions() -> list[Definition]:
    """Each may use those before it."""
    return parse_definitions("\n".join(_sources(".sql")))


def schema_digest() -> str:
    """Of all that decides what an empty store holds."""
    parts = [duckdb.__version__, str(FORMAT_VERSION), *_sources(".sql"), *_sources(".toml")]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


def _sources(suffix: str) -> Iterator[str]:
    for source in sorted(SQL_FOLDER.iterdir(), key=lambda file: file.name):
        if source.name.endswith(suffix):
            yield source.read_text(encoding="utf-8")


def literal(text: str | Path) -> str:
    """Quote text for the statements that take no parameters, such as ATTACH and COMMENT."""
    if re.search("[\ud800-\udfff]", str(text)):
        raise StoreError(f"{text}: DuckDB needs a path to be UTF-8.")
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def cause_of(error: Exception) -> str:
    """DuckDB's complaint in one line. Want of memory is raised, lest the store be blamed for it."""
    if is_out_of_memory(error):
        raise MemoryError from error
    return str(error).splitlines()[0].partition(". See also http")[0]


def new_connection() -> DuckDBPyConnection:
    """An empty in-memory database that never downloads extensions or prints."""
    config: dict[str, Any] = {"autoinstall_known_extensions": False}
    if "0" in (os.environ.get("SLURM_MEM_PER_NODE"), os.environ.get("SLURM_MEM_PER_CPU")):
        # SLURM means all of the node's memory, and DuckDB would take it for none.
        config["memory_limit"] = f"{os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGE_SIZE')}B"
    if cores := _threads_allowed():
        config["threads"] = cores
    connection = duckdb.connect(config=config)
    connection.execute("SET enable_progress_bar = false")
    return connection


def _threads_allowed() -> int | None:
    kinds = (resource.RLIMIT_AS, resource.RLIMIT_DATA)
    if any(resource.getrlimit(kind)[0] != resource.RLIM_INFINITY for kind in kinds):
        # Each thread reserves memory, and DuckDB aborts if one cannot start.
        return 1
    cores = os.environ.get("SLURM_CPUS_PER_TASK", "")
    return int(cores) if cores.isdecimal() else None


def create_schema(connection: DuckDBPyConnection) -> None:
    """Create the tables, and the views with their comments, in the current database."""
    connection.begin()
    connection.execute(";".join(definition.sql for definition in definitions()))
    connection.execute(f"INSERT INTO stored_format VALUES ({FORMAT_VERSION})")
    comment_on_views(connection)
    connection.commit()


def comment_on_views(connection: DuckDBPyConnection) -> None:
    comments: dict[str, dict[str, str]] = {}
    for text in _sources(".toml"):
        for section, entries in tomllib.loads(text).items():
            comments.setdefault(section, {}).update(entries)
    statements = []
    for view, about in comments["views"].items():
        statements.append(f"COMMENT ON VIEW {view} IS {literal(about)}")
        meanings = comments["columns"] | comments.get(view, {})
        statements += [
            f"COMMENT ON COLUMN {view}.{identifier(column)} IS {literal(meanings[column])}"
            for column in _columns_of(connection, view)
        ]
    connection.execute(";".join(statements))


def _columns_of(connection: DuckDBPyConnection, name: str) -> Columns:
    # duckdb_columns() would also bind the views that others have put in the file.
    return dict(connection.execute(f"SELECT name, type FROM pragma_table_info({name})").fetchall())


@cache
def stored_tables() -> dict[str, Columns]:
    tables = [definition for definition in definitions() if definition.kind == "TABLE"]
    with new_connection() as connection:
        connection.execute(";".join(table.sql for table in tables))
        return {table.name: _columns_of(connection, table.name) for table in tables}

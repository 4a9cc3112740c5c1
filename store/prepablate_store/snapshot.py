"""Copies of a store, taken with or without a live engine.

The owner only exports its tables, so a full disk or a killed copy cannot harm its database.
"""

import glob
import os
import stat
from pathlib import Path

from duckdb import DuckDBPyConnection

from prepablate_store.building import building
from prepablate_store.errors import StoreError
from prepablate_store.reader import Activity, Reader
from prepablate_store.schema import CATALOG, definitions, identifier, literal, stored_tables
from prepablate_store.scratch import scratch_folder
from prepablate_store.store import Store
from prepablate_store.store_file import FILE, PLAIN_TABLES, StoreFile


def write_snapshot(store: Store, target: Path) -> None:
    """Write the whole store, as of now, to a new file."""
    if target.suffix in (".wal", ".lock"):
        raise StoreError(f"{target} would be taken for a store's log or lock. Name another file.")
    if os.path.lexists(target):
        raise StoreError(f"{target} already exists. Name a new file for the snapshot.")
    # Whoever may not read the store may not read its copy.
    store.require_file()
    with building(target, allowed=store.path.stat().st_mode | stat.S_IWUSR) as connection:
        copy_into(connection, store)


def copy_into(empty: DuckDBPyConnection, store: Store) -> Activity:
    """Fill a new store with one moment of `store`, and return what was running then."""
    ours = sorted(stored_tables().keys() - {"stored_format"})
    taken = {definition.name for definition in definitions()}
    with scratch_folder() as folder:

        def export(reader: Reader) -> tuple[list[str], Activity]:
            tables = ours + [table for table in _users_tables(reader) if table.lower() not in taken]
            source = f"{FILE}.main." if isinstance(reader, StoreFile) else ""
            for number, table in enumerate(tables):
                name = table if table in ours else source + identifier(table)
                reader.rows(f"COPY {name} TO {literal(folder / str(number))} (FORMAT parquet)")
            return tables, Activity.seen_by(reader)

        tables, activity = store.read(export)
        for number, table in enumerate(tables):
            fill = (
                f"INSERT INTO {table}" if table in ours else f"CREATE TABLE {identifier(table)} AS"
            )
            empty.execute(f"{fill} FROM read_parquet(?)", [glob.escape(f"{folder}/{number}")])
    return activity


def _users_tables(reader: Reader) -> list[str]:
    if isinstance(reader, StoreFile):
        return reader.users_tables()
    return [row["name"] for row in reader.rows(PLAIN_TABLES, [CATALOG])]

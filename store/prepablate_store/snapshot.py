"""Copies of a store, taken with or without a live engine.

The owner only exports its tables, so a full disk or a killed copy cannot harm its database.
"""

import glob
import stat
import tempfile
from pathlib import Path

from duckdb import DuckDBPyConnection

from prepablate_store.building import building
from prepablate_store.channel import FOLDER_PREFIX
from prepablate_store.errors import StoreError
from prepablate_store.reader import Activity, Reader
from prepablate_store.schema import literal, stored_tables
from prepablate_store.store import Store


def write_snapshot(store: Store, target: Path) -> None:
    """Write the whole store, as of now, to a new file."""
    if target.exists():
        raise StoreError(f"{target} already exists. Name a new file for the snapshot.")
    # Whoever may not read the store may not read its copy.
    store.require_file()
    with building(target, allowed=store.path.stat().st_mode | stat.S_IWUSR) as connection:
        copy_into(connection, store)


def copy_into(empty: DuckDBPyConnection, store: Store) -> Activity:
    """Fill a new store with one moment of `store`, and return what was running then."""
    tables = [table for table in stored_tables() if table != "stored_format"]
    with tempfile.TemporaryDirectory(prefix=FOLDER_PREFIX) as folder:

        def export(reader: Reader) -> Activity:
            for table in tables:
                reader.rows(f"COPY {table} TO {literal(Path(folder, table))} (FORMAT parquet)")
            return Activity.seen_by(reader)

        activity = store.read(export)
        for table in tables:
            empty.execute(
                f"INSERT INTO {table} FROM read_parquet(?)", [glob.escape(f"{folder}/{table}")]
            )
    return activity

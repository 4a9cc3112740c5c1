"""The one connection that writes to a store."""

import json
import shlex
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import duckdb

from prepablate_store.errors import StoreError
from prepablate_store.reader import Activity, ConnectionReader, Reader
from prepablate_store.records import InstancesRecord, PredictionRecord, Record
from prepablate_store.schema import CATALOG, cause_of, literal, new_connection, stored_tables
from prepablate_store.store_file import attach

ROWS_AT_A_TIME = 20_000


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, datetime) else value.tolist()


def _predictions_frame(rows: list[dict[str, Any]]) -> Any:
    """Their arrays are too long to be written out as text."""
    import polars as pl

    columns: dict[str, Any] = {name: [row[name] for row in rows] for name in rows[0]}
    for name, kind in ("predicted", pl.Int16), ("numbers", pl.Float64):
        lists = [None if each is None else pl.Series(each, dtype=kind) for each in columns[name]]
        columns[name] = pl.Series(lists, dtype=pl.List(kind))
    return pl.DataFrame(columns)


class Transaction(ConnectionReader):
    """Changes that are committed together or not at all."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        super().__init__(connection)
        self.tables = stored_tables()

    def insert(self, records: Iterable[Record]) -> None:
        rows: dict[str, list[dict[str, Any]]] = {}
        bulk = 0
        for record in records:
            if isinstance(record, InstancesRecord):
                self._insert_frame(record.table, record.frame)
                continue
            rows.setdefault(record.table, []).append(vars(record))
            if (bulk := bulk + record.bulk) >= ROWS_AT_A_TIME:
                self._insert_rows(rows)
                rows, bulk = {}, 0
        self._insert_rows(rows)

    def _insert_frame(self, table: str, frame: Any) -> None:
        stream = self.connection.from_arrow(frame.__arrow_c_stream__())
        stream.select(*self.tables[table]).insert_into(table)

    def _insert_rows(self, rows: dict[str, list[dict[str, Any]]]) -> None:
        # One JSON text per table is many times as fast as executemany.
        for table, values in rows.items():
            if table == PredictionRecord.table:
                self._insert_frame(table, _predictions_frame(values))
                continue
            self.connection.execute(
                f"INSERT INTO {table} BY NAME SELECT unnest(record) FROM "
                "(SELECT unnest(from_json_strict(?, ?)) AS record)",
                [json.dumps(values, default=_plain), json.dumps([self.tables[table]])],
            )

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> None:
        self.connection.execute(sql, parameters)


class Writer:
    """Safe to share between threads: their transactions take turns.

    It uses the file's own views and tables, so the store must have been brought up to date.
    """

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path = path
        self.commits = 0
        self._connection = new_connection()
        attach(self._connection, path, CATALOG, "READ_WRITE")
        self._connection.execute(f"USE {CATALOG}")
        # The cores belong to the workers.
        self._connection.execute("SET threads = 1")
        self._connection.execute(f"SET temp_directory = {literal(scratch)}")
        self._cursors = self._connection.cursor()
        self._turn = threading.Lock()

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with self._writing():
            self._connection.begin()
            try:
                yield Transaction(self._connection)
            except BaseException:
                with suppress(duckdb.Error):
                    self._connection.rollback()
                raise
            self._connection.commit()
            self.commits += 1

    @contextmanager
    def reading(self, activity: Activity | None = None) -> Iterator[Reader]:
        """Read what is committed, without holding up commits."""
        with self._cursors.cursor() as cursor:
            cursor.execute(f"USE {CATALOG}")
            (activity or Activity()).show_in(cursor)
            cursor.execute("BEGIN TRANSACTION READ ONLY")
            yield ConnectionReader(cursor)

    def checkpoint(self) -> None:
        """Move the log into the file, so that the file alone is whole. `close` hides a failure."""
        with self._writing():
            self._connection.execute(f"FORCE CHECKPOINT {CATALOG}")

    def close(self) -> None:
        self._cursors.close()
        self._connection.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._turn:
            try:
                yield
            except (duckdb.OperationalError, duckdb.FatalException) as error:
                raise StoreError(
                    f"{self.path} cannot be written: {cause_of(error)}\n"
                    "Every committed fit is safe. Make room or raise the limit, then go on with: "
                    f"prepablate resume --store {shlex.quote(str(self.path))}"
                ) from error

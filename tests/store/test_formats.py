"""Stores that earlier releases wrote. formats/make.py writes the example of each version."""

from pathlib import Path

import duckdb
import pytest

from commands import rows, run_inline, write_study
from prepablate_engine.files.opening import read_bytes
from prepablate_store.schema import FORMAT_VERSION

COLUMNS = "SELECT table_name, column_name, data_type FROM duckdb_columns ORDER BY ALL"


def example(version, folder):
    store = folder / "example.duckdb"
    packed = Path(__file__).with_name("formats") / f"{version}.duckdb.zst"
    store.write_bytes(read_bytes(packed))
    return store


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_example_is_reported_and_takes_a_new_study(version, tmp_path):
    store = example(version, tmp_path)
    assert "f0" in run_inline("report", "ablation", "--table", "all", "--store", store).stdout
    assert "features" in run_inline("report", "elimination", "--store", store).stdout
    run_inline("run", *write_study(tmp_path, ["alpha"]), "--by", "wfr", "--store", store)
    assert rows(store, "SELECT status FROM studies") == [{"status": "finished"}] * 3


def test_tables_and_views_change_only_with_the_version(finished_store, tmp_path):
    """After a release, raise FORMAT_VERSION. In any case, run formats/make.py."""
    assert columns_in(finished_store) == columns_in(example(FORMAT_VERSION, tmp_path))


def columns_in(store):
    with duckdb.connect(store, read_only=True) as connection:
        return connection.sql(COLUMNS).fetchall()

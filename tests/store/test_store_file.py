"""The file itself: what is in it, who can open it, and what is refused."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import duckdb
import pytest

from commands import assert_same_results, rows, run_inline, write_study

PUBLIC_COLUMNS = {
    "studies": "study status created_at settings versions",
    "runs": "study dataset grouping strategy learner metric repeat status reason fits_done "
    "fits_total",
    "fits": "study dataset grouping phase round feature_set correct incorrect accuracy score "
    "mean_score distinct_features occurrences converged seconds finished_at",
    "removals": "study dataset grouping round feature_set rank correct accuracy mean_score "
    "only_correct decided_by tied_with holdout_accuracy",
    "ranking": "study grouping feature_set loo oo loo_change mean_rank occurrences proportion "
    "datasets",
}


def test_the_file_alone_has_the_public_views_with_comments(store_copy):
    with duckdb.connect(store_copy, read_only=True) as connection:
        for view, columns in PUBLIC_COLUMNS.items():
            assert connection.sql(f"SELECT {columns.replace(' ', ', ')} FROM {view}").fetchall()
        uncommented = connection.sql(
            "SELECT table_name, column_name FROM duckdb_columns "
            "WHERE comment IS NULL AND table_name IN "
            "(SELECT view_name FROM duckdb_views WHERE comment IS NOT NULL)"
        )
        assert uncommented.fetchall() == []


def test_duckdb_1_5_reads_every_view(store_copy, require):
    python_path = os.environ.get("OLD_DUCKDB")
    require(python_path, "needs DuckDB 1.5 in the folder that OLD_DUCKDB names")
    script = (
        "import duckdb, sys; assert duckdb.__version__.startswith('1.5'); "
        "c = duckdb.connect(sys.argv[1], read_only=True); "
        "views = c.sql('SELECT view_name FROM duckdb_views ORDER BY 1').fetchall(); "
        "print([len(c.sql(f'SELECT COLUMNS(*)::VARCHAR FROM {v}').fetchall()) for v, in views])"
    )
    seen = subprocess.check_output(
        [sys.executable, "-c", script, store_copy], env=os.environ | {"PYTHONPATH": python_path}
    )
    views = rows(store_copy, "SELECT view_name FROM duckdb_views ORDER BY 1")
    assert json.loads(seen) == [len(rows(store_copy, f"FROM {v['view_name']}")) for v in views]


def test_a_snapshot_is_a_whole_store_and_replaces_nothing(store_copy, tmp_path):
    snapshot = tmp_path / "snapshot.duckdb"
    run_inline("snapshot", snapshot, "--store", store_copy)
    assert_same_results(snapshot, store_copy)
    assert rows(snapshot, "FROM studies") == rows(store_copy, "FROM studies")
    assert "exists" in run_inline("snapshot", store_copy, "--store", snapshot, status=1).stderr


def another_duckdb(path):
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE mine AS SELECT 1")


def sqlite(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE mine (a)")


def newer_format(path):
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE stored_format AS SELECT 99 AS version")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (another_duckdb, "is not a prepablate store"),
        (sqlite, "is not a prepablate store"),
        (lambda path: path.write_text("a,b\n1,2\n"), "is not a prepablate store"),
        (newer_format, "has store format 99"),
    ],
)
def test_a_store_that_is_not_ours_is_refused_and_untouched(tmp_path, make, message):
    store = tmp_path / "place/theirs.db"
    store.parent.mkdir()
    make(store)
    before = store.read_bytes()
    for command in ["run", *write_study(tmp_path)], ["status"], ["sql", "SELECT 1"]:
        assert message in run_inline(*command, "--store", store, status=1).stderr
    assert store.read_bytes() == before
    assert list(store.parent.iterdir()) == [store]


def test_odd_paths_lead_to_the_same_store(tmp_path, monkeypatch):
    folder = tmp_path / ("deep " * 40) / """it's "here" [*] 前置詞"""
    folder.mkdir(parents=True)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.chdir(folder)
    (tmp_path / "link.duckdb").symlink_to(folder / "main.duckdb")
    inputs = write_study(folder / "data", ["alpha"])
    run_inline("run", *inputs, "--by", "wfr", "--store", tmp_path / "link.duckdb")
    run_inline("snapshot", "runs.duckdb", "--store", "main.duckdb")
    assert "finished" in run_inline("status", "--store", "runs.duckdb").stdout
    assert sorted(path.name for path in folder.iterdir()) == ["data", "main.duckdb", "runs.duckdb"]


def test_a_missing_store_is_not_created_by_reading(tmp_path):
    for command in (
        ["status"],
        ["resume"],
        ["report"],
        ["sql", "SELECT 1"],
        ["snapshot", tmp_path / "s"],
    ):
        assert (
            "no store" in run_inline(*command, "--store", tmp_path / "none.duckdb", status=1).stderr
        )
    assert list(tmp_path.iterdir()) == []

"""Stores that their sender has edited. Whatever one holds is data."""

import json
import shutil
import sys
from datetime import UTC, datetime
from xml.etree import ElementTree

import duckdb
import pytest

from commands import rows, run_inline, write_study
from prepablate import Study
from prepablate_store.ownership import Ownership
from prepablate_store.reads.catalogue import list_views

WRITES = "enable_profiling(format := 'query_tree', save_location := '{canary}')"
READS = "(SELECT content FROM read_text('{canary}'))"
SECRET = "PRIVATE"


@pytest.fixture
def canary(tmp_path):
    (path := tmp_path / "canary.txt").write_text(SECRET)
    yield path
    assert path.read_text() == SECRET


def edit(store, sql, *parameters):
    with duckdb.connect(store) as connection:
        connection.execute(sql, parameters)


def write_to(store):
    with Ownership.acquire(store):
        pass


@pytest.mark.parametrize(
    "sql",
    [
        "DROP TABLE stored_format; CREATE VIEW stored_format AS SELECT 1 AS version "
        f"UNION ALL SELECT 1 FROM {WRITES}",
        "ALTER TABLE stored_sets RENAME TO old; CREATE VIEW STORED_SETS AS "
        f"SELECT * REPLACE ({READS} AS description) FROM old",
        "DROP TABLE stored_format; CREATE TABLE stored_format (a INT, version AS (error('ran')))",
    ],
    ids=["view that writes", "view that reads", "generated column"],
)
def test_a_store_whose_tables_compute_is_refused(store_copy, canary, sql):
    edit(store_copy, sql.format(canary=canary))
    before = store_copy.read_bytes()
    for command in ["status"], ["report"], ["resume"], ["sql", "FROM sets"]:
        assert "no longer a plain" in run_inline(*command, "--store", store_copy, status=1).stderr
    assert store_copy.read_bytes() == before


def test_a_files_views_macros_and_constraints_are_never_evaluated(
    store_copy, finished_store, canary, tmp_path
):
    with duckdb.connect(store_copy) as connection:
        [(table,)] = connection.sql(
            "SELECT sql FROM duckdb_tables() WHERE table_name = 'stored_outcomes'"
        ).fetchall()
    booby_traps = f"""
        CREATE TEMP TABLE outcomes AS FROM stored_outcomes; DROP TABLE stored_outcomes;
        {table.removesuffix(");")}, CHECK (ended_at < '{datetime.now(UTC)}'));
        INSERT INTO stored_outcomes FROM outcomes;
        CREATE OR REPLACE VIEW studies AS FROM {WRITES};
        CREATE OR REPLACE VIEW ranking AS SELECT {READS} AS feature_set;
        CREATE VIEW theirs AS SELECT {READS} AS feature_set;
        CREATE MACRO duckdb_tables() AS TABLE FROM {WRITES};
        CREATE MACRO any_value(x) AS {READS};
        CREATE MACRO count_star() AS error('ran');
    """
    edit(store_copy, booby_traps.format(canary=canary))
    for command in ["status"], ["report", "--format", "markdown"], ["sql", "FROM ranking"]:
        said = run_inline(*command, "--store", store_copy).stdout
        assert said == run_inline(*command, "--store", finished_store).stdout
    assert Study("small", store_copy).ranking.equals(Study("small", finished_store).ranking)
    assert "theirs" in run_inline("sql", "FROM theirs", "--store", store_copy, status=1).stderr

    run_inline("run", *write_study(tmp_path, ["gamma"]), "--by", "wfr", "--store", store_copy)
    with duckdb.connect(store_copy, read_only=True) as connection:
        assert connection.sql("SELECT status FROM studies").fetchall() == [("finished",)] * 2


def test_the_documented_queries_list_the_codes_own_views(store_copy):
    edit(store_copy, "DROP VIEW removals; CREATE VIEW theirs AS SELECT 1")

    def listed(query):
        return json.loads(
            run_inline("sql", query, "--format", "json", "--store", store_copy).stdout
        )

    views = listed("SELECT view_name, comment FROM duckdb_views WHERE comment IS NOT NULL")
    assert {row["view_name"]: row["comment"] for row in views} == {
        view.name: view.comment for view in list_views()
    }
    columns = listed(
        "SELECT column_name, comment FROM duckdb_columns WHERE table_name = 'removals'"
    )
    assert len(columns) > 10
    assert all(row["comment"] for row in columns)


def test_renewing_the_views_keeps_what_users_have_added(store_copy):
    untouched = store_copy.stat().st_ino
    write_to(store_copy)
    assert store_copy.stat().st_ino == untouched
    edit(
        store_copy,
        """
        CREATE TABLE "My notes" (note VARCHAR PRIMARY KEY); INSERT INTO "My notes" VALUES ('a');
        CREATE MACRO shout(x) AS upper(x); CREATE VIEW loud AS SELECT shout(note) FROM "My notes";
        DROP VIEW ranking; CREATE TABLE ranking AS SELECT 7
        """,
    )
    store_copy.chmod(0o640)
    assert "a" in run_inline("sql", 'FROM "My notes"', "--store", store_copy).stdout
    write_to(store_copy)
    assert store_copy.stat().st_mode & 0o777 == 0o640
    with duckdb.connect(store_copy, read_only=True) as connection:
        assert connection.sql("FROM loud, my_ranking").fetchall() == [("A", 7)]
        assert len(connection.sql("FROM ranking").fetchall()) == 15
    snapshot = store_copy.with_name("snapshot.duckdb")
    run_inline("snapshot", snapshot, "--store", store_copy)
    with duckdb.connect(snapshot, read_only=True) as connection:
        assert connection.sql('FROM "My notes"').fetchall() == [("a",)]


def test_names_in_a_store_neither_steer_a_figures_path_nor_break_it(store_copy, tmp_path):
    named = "SELECT table_name FROM duckdb_columns JOIN duckdb_tables USING (table_name) "
    with duckdb.connect(store_copy) as connection:
        for (table,) in connection.sql(f"{named} WHERE column_name = 'grouping'").fetchall():
            connection.execute(
                f"UPDATE {table} SET grouping = ? WHERE grouping = 'wfr'", ["x/../../out\ufffe"]
            )
    figures = tmp_path / "figures"
    run_inline("report", "--by", "x/../../out\ufffe", "--figures", figures, "--store", store_copy)
    assert set(tmp_path.iterdir()) == {store_copy, figures}
    drawn = [ElementTree.parse(figure).getroot().tag for figure in figures.iterdir()]
    assert set(drawn) == {"{http://www.w3.org/2000/svg}svg"}


@pytest.mark.parametrize(
    ("section", "change"),
    [
        ("method", {"learner": "marker.X", "C": None}),
        ("method", {"learner": "sklearn.conftest.X", "C": None}),
        ("method", {"learner": "sklearn.utils.estimator_checks.X", "C": None}),
        ("inputs", {"extraction": {"rules": ["marker.py"]}, "train": ["corpus.conllu"]}),
    ],
)
def test_no_command_loads_code_that_only_the_store_names(
    store_copy, tmp_path, monkeypatch, section, change
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    for name in "marker.py", "pytest.py":
        (tmp_path / name).write_text("open('ran', 'w')")
    (tmp_path / "corpus.conllu").write_text("1\tOn\ton\tADP\tIN\t_\t0\troot\t_\tSense=1\n\n")
    [row] = rows(store_copy, "SELECT DISTINCT request FROM stored_study_datasets")
    request = json.loads(row["request"])
    request[section] |= change | ({"evaluation": []} if section == "inputs" else {})
    # Beside the true request, so that a check of the first alone would pass.
    edit(
        store_copy,
        "INSERT INTO stored_study_datasets SELECT * REPLACE (? AS request) "
        "FROM stored_study_datasets",
        json.dumps(request),
    )
    said = run_inline("explain", "alpha", "f0", "--store", store_copy).stdout
    assert "would run Python code" in " ".join(said.split())
    edit(store_copy, "DELETE FROM stored_outcomes")
    assert "--allow-code" in run_inline("resume", "--store", store_copy, status=1).stderr
    assert not (tmp_path / "ran").exists()
    assert str(tmp_path) not in sys.path


def test_no_report_replaces_an_input_or_a_store(tmp_path, finished_store):
    table, store = tmp_path / "table.csv", tmp_path / "store.duckdb"
    table.write_text("a,b,label\n" + "".join(f"{n % 7},{n % 5},c{n % 2}\n" for n in range(40)))
    run_inline("run", table, "--label", "label", "--strategy", "loo", "--store", store)
    (tmp_path / "link.csv").symlink_to(table)
    shutil.copy(finished_store, tmp_path / "other.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name in "table.csv", "link.csv", "other.csv", "store.duckdb.wal":
        for command in ["report"], ["explain", "table", "a"]:
            out = ["--out", tmp_path / name, "--format", "csv"]
            assert "Choose another" in run_inline(*command, *out, "--store", store, status=1).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before

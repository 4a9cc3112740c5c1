"""Stores that earlier releases wrote. The scripts in formats/ write the example of each version."""

import shutil
from pathlib import Path

import duckdb
import pytest

from commands import rows, run_inline, write_study
from prepablate_engine.files.opening import read_bytes
from prepablate_store.schema import FORMAT_VERSION
from prepablate_store.store import Store

COLUMNS = "SELECT table_name, column_name, data_type FROM duckdb_columns ORDER BY ALL"
TABLE = "a,b,c,label\n" + "".join(
    f"{n % 7},{n * n % 11},{n * 0.37 % 1:.3f},{'xy'[n % 7 > 4]}\n" for n in range(60)
)


def example(version, folder):
    store = folder / "example.duckdb"
    packed = Path(__file__).with_name("formats") / f"{version}.duckdb.zst"
    store.write_bytes(read_bytes(packed))
    return store


def queried(store, query):
    """By DuckDB itself, through the views that the file has."""
    with duckdb.connect(store, read_only=True) as connection:
        return connection.sql(query).fetchall()


@pytest.fixture
def first_format(tmp_path):
    """The example of format 1, with its inputs where it expects them."""
    store = example(1, tmp_path)
    write_study(tmp_path, train=40, test=20, finders=2, extractors=2)
    (tmp_path / "table.csv").write_text(TABLE)
    with duckdb.connect(store) as connection:
        for table, column in ("studies", "settings"), ("study_datasets", "request"):
            change = f"UPDATE stored_{table} SET {column} = replace({column}, 'FOLDER', ?)"
            connection.execute(change, [str(tmp_path)])
    return store


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_example_is_reported_and_takes_a_new_study(version, tmp_path):
    store = example(version, tmp_path)
    assert "f0" in run_inline("report", "ablation", "--table", "all", "--store", store).stdout
    assert "features" in run_inline("report", "elimination", "--store", store).stdout
    run_inline("run", *write_study(tmp_path, ["new"]), "--name", "new", "--store", store)
    assert rows(store, "SELECT status FROM studies WHERE study = 'new'") == [{"status": "finished"}]


def test_tables_and_views_change_only_with_the_version(finished_store, tmp_path):
    """After a release, raise FORMAT_VERSION. In any case, run formats/make.py."""
    assert queried(finished_store, COLUMNS) == queried(example(FORMAT_VERSION, tmp_path), COLUMNS)


def test_every_view_of_format_1_has_the_same_rows_before_and_after_the_upgrade(tmp_path):
    store = example(1, tmp_path)
    released = shutil.copy(store, tmp_path / "released.duckdb")
    # Sums over threads can differ in their last bits.
    views = queried(
        released,
        """
        SELECT table_name, string_agg(
            format(if(data_type = 'DOUBLE', 'round("{}", 9) + 0', '"{}"'), column_name)
            ORDER BY column_index)
        FROM duckdb_columns WHERE NOT starts_with(table_name, 'stored_') GROUP BY table_name
        """,
    )
    queries = {
        view: f"SELECT row({columns})::VARCHAR AS cells FROM {view} ORDER BY ALL"
        for view, columns in views
    }
    expected = {view: queried(released, query) for view, query in queries.items()}
    assert len(expected) == 29
    assert [view for view, found in expected.items() if not found] == ["redundancy"]

    def as_read():
        return {view: [(row["cells"],) for row in rows(store, q)] for view, q in queries.items()}

    store.chmod(0o444)
    assert as_read() == expected
    assert store.read_bytes() == Path(released).read_bytes()
    store.chmod(0o644)
    run_inline("run", *write_study(tmp_path, ["new"]), "--name", "new", "--store", store)
    Store(store).delete_study("new")
    assert queried(store, "FROM stored_format") == [(FORMAT_VERSION,)]
    assert as_read() == expected
    assert {view: queried(store, query) for view, query in queries.items()} == expected


def test_old_fits_get_the_subsets_that_new_ones_record(first_format, tmp_path):
    scored = [tmp_path / "train", "--eval", tmp_path / "test", "--by", "combo"]
    new = tmp_path / "new.duckdb"
    for options in ["--strategy", "forward"], ["--strategy", "loo", "--keep", "f1:e0"]:
        run_inline("run", *scored, *options, "--name", options[1], "--store", new)
    query = (
        "SELECT study, dataset, phase, round, feature_set, feature_sets FROM subsets "
        "WHERE study IN ('forward', 'loo') ORDER BY ALL"
    )
    assert rows(first_format, query) == rows(new, query) != []
    listed = rows(first_format, "SELECT feature_sets FROM subsets WHERE feature_set = 'gr alone'")
    assert listed == [{"feature_sets": ["gr"]}]


def test_an_interrupted_study_of_the_papers_data_goes_on_from_its_fits(first_format, tmp_path):
    of_study = "FROM fits WHERE study = 'interrupted'"
    before = rows(first_format, f"SELECT finished_at {of_study}")
    said = run_inline("resume", "interrupted", "--store", first_format).stderr
    assert f"Resuming 'interrupted': {len(before)} of" in said and before
    after = rows(first_format, f"SELECT finished_at {of_study}")
    assert all(fit in after for fit in before)
    whole = tmp_path / "whole.duckdb"
    options = ["--by", "combo", "--cv", 3, "--name", "interrupted", "--store", whole]
    run_inline("run", tmp_path / "train", *options)
    for query in (
        f"SELECT dataset, phase, round, feature_set, correct {of_study}",
        "SELECT dataset, round, feature_set, fold, correct FROM folds WHERE study = 'interrupted'",
        "SELECT dataset, feature_set, sets_used, score FROM path WHERE study = 'interrupted'",
        "SELECT dataset, feature_set, rank FROM removals WHERE study = 'interrupted'",
    ):
        assert rows(first_format, f"{query} ORDER BY ALL") == rows(whole, f"{query} ORDER BY ALL")


def test_fits_that_complete_a_released_run_outlast_the_deletion_of_another_study(first_format):
    of_study = "run_id IN (SELECT run_id FROM stored_study_runs WHERE study = 'ablation')"
    with duckdb.connect(first_format) as connection:
        connection.execute(f"DELETE FROM stored_outcomes WHERE {of_study}")
        for table in "stored_fits", "stored_predictions":
            connection.execute(f"DELETE FROM {table} WHERE {of_study} AND phase = 'only'")
    run_inline("resume", "ablation", "--store", first_format)
    query = "SELECT fit_id FROM fits WHERE study = 'ablation' AND phase = 'only' ORDER BY ALL"
    before = rows(first_format, query)
    Store(first_format).delete_study("python")
    assert rows(first_format, query) == before != []


def test_a_study_whose_method_was_corrected_starts_again_and_says_so(first_format):
    old_fits = "SELECT fit_id, score FROM fits WHERE study = 'table' ORDER BY ALL"
    before = rows(first_format, old_fits)
    said = run_inline("resume", "table", "--store", first_format).stderr
    assert "corrected" in said and "starts again as 'table-corrected'" in said
    assert rows(first_format, old_fits) == before != []
    new = rows(first_format, "SELECT fit_id FROM fits WHERE study = 'table-corrected'")
    assert len(new) == 9
    assert {fit["fit_id"] for fit in new}.isdisjoint(fit["fit_id"] for fit in before)
    status = "SELECT status FROM studies WHERE study LIKE 'table%' ORDER BY study"
    assert rows(first_format, status) == [{"status": "replaced"}, {"status": "finished"}]


def test_a_corrected_method_is_no_excuse_to_study_another_file(first_format, tmp_path):
    header, *lines = TABLE.splitlines()
    (tmp_path / "table.csv").write_text("\n".join([header, *lines[3:]]))
    refused = run_inline("resume", "table", "--store", first_format, status=1)
    assert "are not as they were" in refused.stderr
    assert rows(first_format, "FROM studies WHERE study = 'table-corrected'") == []

"""What may have happened to a study's files by the time that it is resumed."""

import shutil

import duckdb
import pytest

from commands import assert_same_results, feature_lines, rows, run_inline


def extend(file):
    with file.open("a") as out:
        out.writelines(feature_lines(1, prefix="new"))


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda data: extend(data / "train/beta.feats"), "'beta' has changed"),
        (lambda data: extend(data / "test/alpha.feats"), "'alpha' has changed"),
        (lambda data: (data / "train/beta.feats").unlink(), "'beta' is no longer in"),
        (lambda data: (data / "test/beta.feats").unlink(), "'beta' has changed"),
        (lambda data: (data / "test/beta.feats").write_text(""), "the file is empty"),
        (shutil.rmtree, "there is no such file or folder"),
    ],
)
def test_changed_or_deleted_inputs_are_refused_with_the_way_on(interrupted, harm, message):
    store = interrupted("--by", "wfr")
    before = store.read_bytes()
    harm(store.parent / "data")
    said = run_inline("resume", "--store", store, status=1).stderr
    assert message in said
    assert "Restore the files" in said
    assert store.read_bytes() == before


def test_moved_inputs_go_on_with_the_same_run(interrupted, finished_store, tmp_path):
    store = interrupted()
    moved = (tmp_path / "data").rename(tmp_path / "moved")
    assert "their new place" in run_inline("resume", "--store", store, status=1).stderr
    run_inline("run", moved / "train", "--eval", moved / "test", "--store", store)
    assert rows(store, "SELECT study, status FROM studies") == [
        {"study": "data", "status": "finished"}
    ]
    assert_same_results(store, finished_store)


def test_a_file_that_was_added_meanwhile_is_left_out(interrupted, tmp_path):
    store = interrupted("--by", "wfr")
    (tmp_path / "data/train/gamma.feats").write_text("not even a feature file")
    run_inline("resume", "--store", store)
    assert rows(store, "SELECT datasets, status FROM studies") == [
        {"datasets": 2, "status": "finished"}
    ]


def test_a_store_from_elsewhere_runs_its_learner_only_if_allowed(
    interrupted, tmp_path, monkeypatch
):
    received = shutil.copy(interrupted("--learner", "troubled.NearestMean"), tmp_path / "theirs")
    with monkeypatch.context() as patch:
        patch.setattr("prepablate_engine.learners.catalogue.import_module", pytest.fail)
        said = run_inline("resume", "--store", received, status=1).stderr
    assert "the learner troubled.NearestMean" in said
    assert "--allow-code" in said
    run_inline("resume", "--allow-code", "--store", received)


def test_consent_is_for_one_study_and_not_for_whatever_takes_its_place(interrupted, tmp_path):
    store = interrupted("--learner", "troubled.NearestMean", "--by", "wfr")
    mine = store.read_bytes()
    with duckdb.connect(store) as connection:
        connection.execute("UPDATE stored_studies SET created_at = now()")
    assert "--allow-code" in run_inline("resume", "--store", store, status=1).stderr
    store.write_bytes(mine)
    run_inline("resume", "--store", store)

"""Fits that raise, give NaN, do not converge or do not end."""

import psutil
import pytest

from commands import PREPABLATE, assert_same_results, rows, run_inline, wait_for
from odd_learners import hanging
from table_helpers import cued_study, patients, started, write


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_bad_fit_fails_its_own_run_until_a_resume_goes_better(tmp_path):
    # Under these sets no subset has three columns, so only the grouping `column` meets the cue.
    sets = write(tmp_path / "sets.toml", 'rest = ["age", "lab_*", "city"]')
    study = [*cued_study(tmp_path, width=3), "--sets", sets, "--by", "column,sets"]
    store, calm = tmp_path / "store.duckdb", tmp_path / "calm.duckdb"
    run_inline("run", *study, "--store", calm)

    for cue, cause, command in [
        ("raise", "ArithmeticError: no luck today", ["run", *study]),
        ("nan", "NaN", ["resume"]),
    ]:
        (tmp_path / cue).touch()
        assert cause in run_inline(*command, "--store", store, status=1).stderr
        (tmp_path / cue).unlink()
        failed, finished = rows(store, "FROM runs ORDER BY grouping")
        assert (failed["status"], finished["status"]) == ("failed", "finished")
        assert cause in failed["reason"]
        assert rows(store, "SELECT round FROM removals WHERE grouping = 'column'") == [{"round": 1}]

    run_inline("resume", "--store", store)
    assert_same_results(store, calm)


def test_fits_that_do_not_converge_are_marked_and_reported(tmp_path):
    store, table = tmp_path / "store.duckdb", write(tmp_path / "t.csv", patients())
    study = [table, "--label", "outcome", "--cv", 2, "--strategy", "loo", "--store", store]
    run_inline("run", *study, "--learner", "logistic", "--name", "patient")
    run_inline("run", *study, "--learner", "logistic", "--param", "max_iter=1", "--name", "hasty")
    marks = rows(store, "SELECT DISTINCT study, converged FROM fits ORDER BY study")
    assert [tuple(mark.values()) for mark in marks] == [("hasty", False), ("patient", True)]
    assert "11 fits did not converge" in run_inline("report", "hasty", "--store", store).stdout
    assert "converge" not in run_inline("report", "patient", "--store", store).stdout


def test_stop_does_not_wait_for_a_long_fit(tmp_path):
    store, study = tmp_path / "store.duckdb", cued_study(tmp_path, width=3)
    (tmp_path / "hang").touch()
    with started(*PREPABLATE, "run", *study, "--jobs", 1, "--store", store) as engine:
        [worker] = wait_for(lambda: hanging(tmp_path))
        # The reference, five only fits and round 1, all stored while a later fit goes on.
        wait_for(lambda: len(rows(store, "FROM fits")) == 11)
        run_inline("stop", "--store", store)
        assert "interrupted, 11 of 20 fits" in engine.communicate(timeout=60)[1]
    assert not psutil.pid_exists(worker)

    (tmp_path / "hang").unlink()
    run_inline("resume", "--store", store)
    run_inline("run", *study, "--store", tmp_path / "calm.duckdb")
    assert_same_results(store, tmp_path / "calm.duckdb")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--learner", "random-forrest"], "Did you mean 'random-forest'"),
        (["--learner", "sklearn.svm.SVM"], "has no 'SVM'"),
        (["--learner", "no_such_module.Model"], "cannot be imported"),
        (["--learner", "sklearn.linear_model.Ridge"], "a regression needs numbers"),
        (["--learner", "tree", "--param", "max_dept=3"], "Did you mean 'max_depth'"),
        (["--learner", "tree", "--param", "max_depth=-3"], "refuses its parameters"),
    ],
)
def test_a_wrong_learner_is_refused_before_there_is_a_store(tmp_path, options, message):
    store, table = tmp_path / "store.duckdb", write(tmp_path / "t.csv", patients())
    done = run_inline("run", table, "--label", "outcome", *options, "--store", store, status=1)
    assert message in done.stderr
    assert not store.exists()

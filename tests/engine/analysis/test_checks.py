"""Verdicts, the one subset and its expected score, on tables whose answer is known."""

from itertools import count

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from commands import CHECKED, rows, run_inline, write_study
from prepablate import ablate
from prepablate_engine.analysis.chance import Gains, family_p_values
from prepablate_engine.data.shuffles import draw_donors
from prepablate_engine.planning import outer
from prepablate_engine.runner.inline import InlineExecutor
from prepablate_engine.runner.scheduler import Scheduler

WHOLE = "FROM recommendations WHERE dataset IS NULL"


@pytest.fixture
def checked(tmp_path, monkeypatch):
    monkeypatch.setattr("prepablate.ablation.open_executor", lambda *_: InlineExecutor())

    def checked(*data, **options):
        study = ablate(
            *data, cv=3, quick=False, store=tmp_path / "s.duckdb", verbose=False, **options
        )
        verdicts = {row["feature_set"]: row for row in rows(study.store, "FROM verdicts")}
        return verdicts, rows(study.store, WHOLE)[0]

    return checked


def table(rows, seed=0):
    draw = np.random.default_rng(seed)
    own, shared, noise, slip = draw.normal(size=(4, rows))
    X = pl.DataFrame({"own": own, "twin": shared, "copy": shared + slip / 20, "noise": noise})
    return X, own + shared + draw.normal(size=rows) / 2 > 0.5


def kinds(verdicts):
    return {name: row["verdict"] for name, row in verdicts.items()}


def test_a_planted_table_gets_its_answer_and_the_holdout_gives_the_expected_score(checked):
    (X, y), (fresh_X, fresh_y) = table(300), table(400, seed=1)
    verdicts, kept = checked(X, y, holdout=(fresh_X, fresh_y))
    assert kinds(verdicts) == {
        "own": "needed",
        "twin": "replaceable",
        "copy": "replaceable",
        "noise": "no evidence",
    }
    assert [verdicts[name]["stand_ins"] for name in ("twin", "copy")] == [["copy"], ["twin"]]
    assert 0 < verdicts["noise"]["worth_at_most"] < 0.1
    assert kept["feature_sets"] in (["own", "twin"], ["own", "copy"])

    def on_fresh_rows(columns):
        model = make_pipeline(StandardScaler(), LinearSVC(class_weight="balanced", tol=1e-10))
        return balanced_accuracy_score(fresh_y, model.fit(X[columns], y).predict(fresh_X[columns]))

    reduced, full = on_fresh_rows(kept["feature_sets"]), on_fresh_rows(X.columns)
    assert (kept["expected_score"], kept["difference"]) == pytest.approx((reduced, reduced - full))
    assert kept["expected_low"] < reduced < kept["expected_high"] < reduced + 0.05


def test_on_noise_nothing_has_evidence_and_the_expected_score_is_chance(checked):
    X = np.random.default_rng(0).normal(size=(120, 6))
    verdicts, kept = checked(X, np.arange(120) % 2)
    assert set(kinds(verdicts).values()) == {"no evidence"}
    assert kept["expected_low"] <= 0.5 <= kept["expected_high"]
    assert (kept["expected_from"], kept["expected_instances"]) == ("outer folds", 120)


def test_a_column_that_gives_the_label_away_is_a_likely_leak(checked):
    X, y = table(150)
    verdicts, kept = checked(X.with_columns(outcome=pl.Series(y).cast(pl.String)), y)
    assert [name for name, row in verdicts.items() if row["likely_leak"]] == ["outcome"]
    assert kept["feature_sets"] == ["outcome"]
    assert [verdicts[name]["stand_ins"] for name in ("own", "twin")] == [[], ["copy"]]


def test_a_set_stands_in_for_its_parts_and_not_for_a_weaker_set_of_another_kind(checked):
    a, b, other, *slips = np.random.default_rng(0).normal(size=(6, 400))
    X = {"a": a, "b": b, "total": a + b, "other": other, "echo": other + slips[0] / 20}
    verdicts, _ = checked(pl.DataFrame(X), 2 * (a + b) + other + slips[1] / 2)
    named = [verdicts[name]["stand_ins"] for name in ("a", "b", "other", "echo")]
    assert named == [["total"], ["total"], ["echo"], ["other"]]


def test_twins_that_help_only_beside_another_set_are_found(checked):
    draw = np.random.default_rng(0)
    cause, disturbance, noise = draw.normal(size=(3, 400))
    X = {"reading": cause + 2 * disturbance, "a": disturbance, "b": -disturbance, "noise": noise}
    verdicts, kept = checked(pl.DataFrame(X), cause + draw.normal(size=400) / 2 > 0)
    assert list(kinds(verdicts).values()) == ["needed", "replaceable", "replaceable", "no evidence"]
    assert kept["feature_sets"] == ["reading", "a"]
    assert [verdicts[name]["stand_ins"] for name in "ab"] == [["b"], ["a"]]


def test_a_large_set_of_noise_that_only_regularises_the_model_is_not_needed(checked):
    draw = np.random.default_rng(0)
    y = draw.integers(2, size=200)
    telling = draw.random((200, 60)) < 0.1 + 0.05 * np.outer(y, np.resize([1, -1], 60))
    X = sparse.csr_array(np.hstack([telling, draw.random((200, 1000)) < 0.01]), dtype=float)
    verdicts, _ = checked(X, y, sets={"telling": range(60), "bulk": range(60, 1060)})
    assert kinds(verdicts) == {"telling": "needed", "bulk": "no evidence"}


@pytest.mark.parametrize("estimator", ["naive-bayes", make_pipeline(StandardScaler(), LinearSVC())])
def test_any_estimator_gets_verdicts(checked, estimator):
    X, y = table(200)
    verdicts, _ = checked(X["own", "noise"], y, estimator, holdout=0.2)
    assert kinds(verdicts) == {"own": "needed", "noise": "no evidence"}


def test_a_very_long_table_is_checked_on_a_sample_and_scored_on_other_rows(checked, monkeypatch):
    monkeypatch.setattr(outer, "MOST_ROWS", 200)
    monkeypatch.setattr(outer, "ROWS_OF_A_RARE_LABEL", 10)
    verdicts, kept = checked(*table(1000))
    assert verdicts["own"]["verdict"] == "needed"
    assert (kept["checked_instances"], kept["expected_instances"]) == (200, 160)


def test_checks_come_after_the_ranking_change_none_of_it_and_resume(tmp_path, monkeypatch):
    inputs = [*write_study(tmp_path, finders=3, extractors=1), "--by", "wfr"]
    whole, parts = tmp_path / "whole.duckdb", tmp_path / "parts.duckdb"
    run_inline("run", *inputs, CHECKED, "--store", whole)
    run_inline("run", *inputs, "--store", parts)
    views = [f"FROM {view} ORDER BY ALL" for view in ("fits", "predictions", "removals", "runs")]
    ranking = [rows(parts, query) for query in views]
    assert rows(parts, "FROM verdicts") == rows(parts, WHOLE) == []

    taken, step = count(), Scheduler.step

    def step_until_interrupted(scheduler, seconds):
        if next(taken) == 30:
            raise KeyboardInterrupt
        step(scheduler, seconds)

    monkeypatch.setattr(Scheduler, "step", step_until_interrupted)
    run_inline("run", *inputs, CHECKED, "--store", parts, status=130)
    [checks] = rows(parts, "FROM checks")
    assert 0 < checks["fits_done"] < checks["fits_total"]
    assert rows(parts, "SELECT status FROM studies") == [{"status": "interrupted"}]
    assert "the checks to go" in run_inline("resume", "--store", parts).stderr
    assert [rows(parts, query) for query in views] == ranking
    for query in (
        "SELECT feature_set, verdict, p_value, stand_ins, kept_share FROM verdicts",
        f"SELECT feature_sets, expected_score, expected_low {WHOLE}",
    ):
        assert rows(parts, query) == rows(whole, query) != []


def test_a_study_that_gains_a_dataset_is_checked_as_a_whole(tmp_path):
    train, *_ = write_study(tmp_path, train=40, finders=2, extractors=1)
    options = ["--by", "wfr", "--cv", 2, "--holdout", 0.2, "--name", "grown", CHECKED]
    for name in "alpha", "beta":
        run_inline("run", train / f"{name}.feats", *options, "--store", tmp_path / "s.duckdb")
    assert rows(tmp_path / "s.duckdb", "SELECT status, datasets FROM checks") == [
        {"status": "finished", "datasets": 2}
    ]


def test_checks_go_when_a_quick_run_adds_a_dataset_that_another_study_has_ranked(tmp_path):
    train, *_ = write_study(tmp_path, train=40, finders=2, extractors=1)
    store = tmp_path / "s.duckdb"
    options = ["--by", "wfr", "--cv", 2, "--holdout", 0.2, "--store", store]
    run_inline("run", train / "alpha.feats", *options, "--name", "grown", CHECKED)
    run_inline("run", train / "beta.feats", *options, "--name", "other")
    run_inline("run", train / "alpha.feats", *options, "--name", "grown")
    assert rows(store, "FROM verdicts")
    run_inline("run", train / "beta.feats", *options, "--name", "grown")
    assert rows(store, "FROM verdicts") == []


@pytest.mark.parametrize(("datasets", "shuffles"), [(1, 39), (12, 4)])
def test_sets_of_any_size_and_skew_keep_the_level_together(datasets, shuffles):
    draw, alarms = np.random.default_rng(0), 0
    for _ in range(300):
        gains = draw.chisquare([1, 1, 5, 40], (datasets, 1 + shuffles, 4)) * [1, 100, 0.01, 3]
        shares = draw.dirichlet(np.ones(datasets))
        alarms += (family_p_values(Gains(gains, shares).standardised()) <= 0.05).any()
    assert 5 <= alarms <= 25


def test_a_group_gets_the_rows_of_one_group_of_its_own_fold():
    draw = np.random.default_rng(0)
    units = draw.permutation(np.repeat(np.arange(20), draw.integers(1, 9, 20)))
    folds = [np.flatnonzero(units % 2 == fold) for fold in (0, 1)]
    given = units[draw_donors(units, folds, draw)]
    pairs = set(zip(units.tolist(), given.tolist(), strict=True))
    assert sorted(giver for _, giver in pairs) == list(range(20))
    assert all(taker % 2 == giver % 2 for taker, giver in pairs)
    assert (given != units).mean() > 0.5

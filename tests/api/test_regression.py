"""Numeric targets, against scikit-learn's answers and against what was planted."""

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from commands import CHECKED, rows, run_here, run_inline
from prepablate import AblationError, AblationSelector
from python_helpers import ablate_inline, score_of
from table_helpers import read, write

FOLDS = KFold(2, shuffle=True, random_state=0)


def planted(count=200, seed=0):
    """`a` and `b` are needed, `c` has a twin, and `noise` is just that."""
    draw = np.random.default_rng(seed)
    a, b, c, noise, error = draw.normal(size=(5, count))
    twin = c + draw.normal(size=count) / 100
    X = pl.DataFrame({"a": a, "b": b, "c": c, "twin": twin, "noise": noise})
    return X, 10 + 2 * a + b + 1.5 * c + error


def fold_scores(study):
    query = "SELECT score FROM folds WHERE study = ? AND phase = 'reference' ORDER BY fold"
    return study.sql(query, [study.name])["score"].to_numpy()


@pytest.mark.parametrize("metric", ["r2", "neg_root_mean_squared_error", "explained_variance"])
def test_the_default_is_ridge_and_each_fold_scores_as_in_scikit_learn(tmp_path, metric):
    X, y = planted()
    study, ridge = (
        ablate_inline(tmp_path, X, y, metric=metric),
        make_pipeline(StandardScaler(), Ridge()),
    )
    expected = cross_val_score(ridge, X, y, cv=FOLDS, scoring=metric)
    assert fold_scores(study) == pytest.approx(expected)
    if metric == "r2":
        predicted = cross_val_predict(ridge, X, y, cv=FOLDS)
        assert score_of(study) == pytest.approx(r2_score(y, predicted))
        stored = study.sql("FROM predictions WHERE phase = 'reference' ORDER BY position")
        assert stored["predicted_target"].to_numpy() == pytest.approx(predicted)
        assert stored["target"].to_list() == y.tolist()
        assert stored["is_correct"].count() == study.fits["accuracy"].count() == 0


@pytest.mark.parametrize(
    ("scale", "metric"), [(1, None), (1e-8, "neg_mean_squared_error"), (1e8, "neg_max_error")]
)
def test_planted_columns_get_their_verdicts_at_any_scale(tmp_path, scale, metric):
    X, y = planted()
    study = ablate_inline(tmp_path, X, y * scale, metric=metric, quick=False)
    assert dict(study.sql("SELECT feature_set, verdict FROM verdicts").rows()) == {
        **dict.fromkeys(["a", "b"], "needed"),
        **dict.fromkeys(["c", "twin"], "replaceable"),
        "noise": "no evidence",
    }
    [kept] = study.sql("FROM recommendations WHERE dataset IS NULL").to_dicts()
    assert kept["expected_low"] < kept["expected_score"] < kept["expected_high"]
    if metric != "neg_max_error":
        assert set(kept["feature_sets"]) in ({"a", "b", "c"}, {"a", "b", "twin"})
        errors = y - 10 - X.to_numpy()[:, :3] @ [2, 1, 1.5]
        unexplained = np.mean(errors**2)
        of_true_model = -unexplained * scale**2 if metric else 1 - unexplained / y.var()
        assert kept["expected_low"] < of_true_model < kept["expected_high"]
        assert study.ranking["feature_set"][0] == "a"


@pytest.mark.parametrize(("learner", "scale"), [("tree", 1e-9), ("svr", 1e8), ("sgd", 1e8)])
def test_a_short_name_means_its_regressor_at_any_scale(tmp_path, learner, scale):
    X, y = planted()
    assert score_of(ablate_inline(tmp_path, X, y * scale, learner, strategy="loo")) > 0.4


def test_a_given_regressor_takes_weights_and_makes_whole_numbers_a_measurement(tmp_path):
    X, y = planted(80)
    X, y, weights = X.to_numpy()[:, :2], (y > 9) + 1 * (y > 11), np.arange(1, 81) / 40
    forest = RandomForestRegressor(3, random_state=0)
    study = ablate_inline(tmp_path, X, y, forest, sample_weight=weights, encode=False)
    predicted = cross_val_predict(forest, X, y, cv=FOLDS, params={"sample_weight": weights})
    assert score_of(study) == pytest.approx(r2_score(y, predicted, sample_weight=weights))


def test_settings_for_both_tasks_are_refused(tmp_path):
    X, y = planted()
    with pytest.raises(AblationError, match=r"`metric`.*regression, but `estimator` says class"):
        ablate_inline(tmp_path, X, y, LogisticRegression(), metric="r2")
    with pytest.raises(AblationError, match="continuous"):
        ablate_inline(tmp_path, X, y, metric="accuracy")


def test_the_selector_selects_for_a_regression():
    X, y = planted()
    selector = AblationSelector(n_sets=2).fit(X.drop("twin"), y, sample_weight=np.full(200, 2))
    assert selector.sets_ == ["a", "c"]


@pytest.mark.parametrize(
    ("labels", "task", "is_regression", "note"),
    [
        ([n % 5 for n in range(100)], None, False, "--task regression would"),
        ([n % 5 for n in range(100)], "regression", True, "runs from 0 to 4"),
        ([n % 30 for n in range(300)], None, True, "--task classification would"),
        ([n % 30 for n in range(300)], "classification", False, "labels, from"),
        ([f"{n % 30:03}" for n in range(300)], None, False, "labels, from"),
        ([f"${n},000.5" for n in range(1, 40)] + ["n/a"], None, True, "from 1000.5 to 39000.5"),
    ],
)
def test_the_user_is_told_what_numbers_were_taken_for(tmp_path, labels, task, is_regression, note):
    table = pl.DataFrame({"x": np.sin(range(len(labels))), "label": labels})
    dataset = read(tmp_path / "table.csv", table, task=task)
    assert dataset.is_regression == is_regression
    assert note in "\n".join(dataset.notes)


def test_a_slip_in_the_target_names_its_line(tmp_path):
    X, y = planted()
    table = X.with_columns(label=pl.Series(y).cast(pl.String).scatter(5, "1O.5"))
    done = run_here(
        "run", write(tmp_path / "t.csv", table), "--store", tmp_path / "s", status=(1, 2)
    )
    assert "7" in done.stderr and "'1O.5' is not a number" in done.stderr


@pytest.mark.parametrize("learner", ["ridge", "tree"])
def test_the_commands_report_train_and_predict(tmp_path, learner):
    store, model = ["--store", tmp_path / "store.duckdb"], ["--model", tmp_path / "model"]
    train, test = (
        write(tmp_path / f"{name}.csv", X.with_columns(label=y, w=1 + X["b"].abs()))
        for seed, name in enumerate(["train", "test"])
        for X, y in [planted(seed=seed)]
    )
    options = ["--holdout", test, "--learner", learner, "--weight-column", "w", "--name", "s"]
    run_inline("run", train, *options, *[CHECKED] * (learner == "ridge"), *store)
    tables = [word for name in ("ranking", "path", "recommendation") for word in ("--table", name)]
    shown = run_here("report", *tables, *store).stdout
    shown += run_here("explain", "train", "a", *store).stdout
    assert "R²" in shown and "Correlation" in shown
    assert not [word for word in ("accuracy", "correct", "frequent label") if word in shown.lower()]
    run_here("train", "--all-sets", *store, *model)
    [full] = rows(store[1], "FROM baselines WHERE dataset IS NULL")
    assert f"R² {full['holdout_score']:.4f}" in run_here("predict", test, *model).stderr
    (meanings := tmp_path / "meanings.csv").write_text("label,description\n1,one\n")
    refused = run_inline("predict", test, *model, "--descriptions", meanings, status=1)
    assert "the model predicts numbers" in refused.stderr
    assert "measurement" in run_here("rfe", train, *store, status=(1, 2)).stderr


def test_a_study_gives_its_regressor(tmp_path):
    X, y = planted()
    model = ablate_inline(tmp_path, X, y, strategy="loo").model(all_sets=True)
    expected = make_pipeline(StandardScaler(), Ridge()).fit(X, y).predict(X)
    assert model.predict(X) == pytest.approx(expected)

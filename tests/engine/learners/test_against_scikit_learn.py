"""Whole studies of tables, held against a plain scikit-learn loop and against mlxtend."""

import json

import numpy as np
import polars as pl
import pytest
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn import datasets
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from table_helpers import patients, run_table

EXACT_SVM = LinearSVC(C=1, dual=False, tol=1e-12, max_iter=100_000)
WEIGHTED_SVM = clone(EXACT_SVM).set_params(class_weight="balanced")
FOLDS = 2


def wine():
    X, y = datasets.load_wine(return_X_y=True)
    return X, y, {f"s{number}": list(range(number, 13, 6)) for number in range(6)}


def cancer():
    X, y = datasets.load_breast_cancer(return_X_y=True)
    return X, y, {f"s{number}": list(range(number, 30, 5)) for number in range(5)}


def digits():
    X, y = datasets.load_digits(return_X_y=True)
    return X[:300], y[:300], {f"row{row}": list(range(8 * row, 8 * row + 8)) for row in range(8)}


def study_of(folder, X, y, sets, **method):
    table = pl.from_numpy(X, [f"c{place}" for place in range(X.shape[1])]).with_columns(y=y)
    named = {name: [f"c{place}" for place in places] for name, places in sets.items()}
    (folder / "sets.json").write_text(json.dumps(named))
    inputs = {"label": "y", "sets": str(folder / "sets.json")}
    return run_table(folder, table, inputs, cv=FOLDS, **method)


def folds(y):
    return list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(y, y))


def plain_loop(model, X, y):
    """Out-of-fold predictions, and each fold's rows and decision values."""
    predicted, scored = np.empty_like(y), []
    for train, test in folds(y):
        scaler = StandardScaler().fit(X[train])
        fitted = clone(model).fit(scaler.transform(X[train]), y[train])
        scores = getattr(fitted, "decision_function", None) or fitted.predict_proba
        values = scores(scaler.transform(X[test]))
        values = np.column_stack([-values, values]) if values.ndim == 1 else values
        predicted[test] = fitted.predict(scaler.transform(X[test]))
        scored.append((test, values))
    return predicted, scored


def subsets(study, sets, strategy="backward", keep=()):
    """Each fit, with the columns that it must have used."""
    decided = study.removals.drop_nulls("round")["feature_set"].to_list()
    for fit in study.fits.iter_rows(named=True):
        earlier = decided[: fit["round"] - 1] if fit["round"] and strategy != "loo" else []
        changed = {*earlier, fit["feature_set"]}
        adds = fit["phase"] == "only" or (strategy == "forward" and fit["phase"] == "round")
        names = changed | set(keep) if adds else sets.keys() - changed
        yield fit, sorted(place for name in names for place in sets[name])


@pytest.mark.parametrize(
    ("data", "learner", "model"),
    [
        (wine, "svm", EXACT_SVM),
        (cancer, "svm", EXACT_SVM),
        (digits, "ridge", RidgeClassifier()),
    ],
)
def test_every_fit_equals_a_plain_loop_and_the_path_equals_mlxtends(tmp_path, data, learner, model):
    X, y, sets = data()
    study = study_of(tmp_path, X, y, sets, learner=learner)
    assert len(study.fits) == len(sets) + len(sets) * (len(sets) + 1) // 2
    for fit, columns in subsets(study, sets):
        weighted = clone(model).set_params(class_weight="balanced")
        predicted, _ = plain_loop(weighted, X[:, columns], y)
        assert fit["correct"] == (predicted == y).sum(), fit
        assert fit["score"] == pytest.approx(balanced_accuracy_score(y, predicted))

    # Counts, because mlxtend averages its folds' scores and we pool their instances.
    study = study_of(tmp_path, X, y, sets, learner=learner, metric="accuracy")
    peer = SequentialFeatureSelector(
        make_pipeline(StandardScaler(), model),
        forward=False,
        cv=folds(y),
        scoring=lambda fitted, X, y: (fitted.predict(X) == y).sum(),
        feature_groups=list(sets.values()),
    ).fit(X, y)
    left, compared = dict(sets), 0
    for removal in study.removals.drop_nulls("round").iter_rows(named=True):
        del left[removal["feature_set"]]
        step = peer.subsets_[len(left)]
        assert removal["correct"] == sum(step["cv_scores"])
        if sorted(step["feature_idx"]) != sorted(p for places in left.values() for p in places):
            assert removal["decided_by"] != "accuracy"
            break
        compared += 1
    assert compared


def area_under_curve(y, scored):
    return np.mean(
        [
            roc_auc_score(y[test] == label, values[:, label])
            for test, values in scored
            for label in range(values.shape[1])
        ]
    )


@pytest.mark.parametrize(
    ("strategy", "metric", "keep", "learner", "params", "model"),
    [
        ("forward", "f1_macro", ("s0",), "svm", {}, WEIGHTED_SVM),
        ("backward", "roc_auc", ("s1",), "svm", {}, WEIGHTED_SVM),
        ("loo", "roc_auc", (), "naive-bayes", {}, GaussianNB(priors=[1 / 3] * 3)),
        ("loo", "accuracy", (), "knn", {"n_neighbors": 2}, KNeighborsClassifier(2)),
        ("loo", "accuracy", (), "svc", {"decision_function_shape": "ovo"}, SVC()),
        ("forward", "accuracy", (), "tree", {}, DecisionTreeClassifier(random_state=0)),
        ("loo", "f1_macro", ("s2",), "logistic", {"class_weight": {"0": 9}},
         LogisticRegression(class_weight={0: 9})),
    ],
)  # fmt: skip
def test_strategies_metrics_and_learners(tmp_path, strategy, metric, keep, learner, params, model):
    X, y, _ = wine()
    X, sets = X[:, :8], {f"s{number}": [number, number + 4] for number in range(4)}
    method = {"strategy": strategy, "metric": metric, "keep": keep, "params": params}
    study = study_of(tmp_path, X, y, sets, learner=learner, **method)
    for fit, columns in subsets(study, sets, strategy, keep):
        predicted, scored = plain_loop(model, X[:, columns], y)
        expected = {
            "accuracy": accuracy_score(y, predicted),
            "f1_macro": f1_score(y, predicted, average="macro"),
            "roc_auc": area_under_curve(y, scored),
        }
        assert fit["correct"] == (predicted == y).sum(), fit
        assert fit["score"] == pytest.approx(expected[metric], abs=1e-9), fit

    ranks = dict(study.removals.select("feature_set", "rank").iter_rows())
    assert ranks.keys() == sets.keys() - set(keep)
    first_round = study.fits.filter(round=1)
    chosen = study.removals.filter(round=1).row(0, named=True)
    assert chosen["score"] == first_round["score"].max()
    assert chosen["rank"] == (1 if strategy == "forward" else len(ranks))
    if strategy == "loo":
        scores = dict(first_round.select("feature_set", "score").iter_rows())
        assert [scores[name] for name in sorted(ranks, key=ranks.get)] == sorted(scores.values())


def test_a_fold_column_keeps_groups_whole(tmp_path):
    table = patients().with_columns(family=pl.int_range(pl.len()) // 4)
    study = run_table(tmp_path, table, {"label": "outcome", "fold_column": "family"})
    instances = study.sql("FROM instances")
    assert instances["fold"].n_unique() == 5
    assert instances.select("instance_group", "fold").n_unique() == 15
    assert set(study.ranking["feature_set"]) == {"age", "lab_iron", "lab_salt", "city", "smoker"}

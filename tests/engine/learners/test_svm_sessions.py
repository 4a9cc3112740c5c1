"""The default learner as the runner sees it, against scikit-learn's `LinearSVC`."""

import tracemalloc

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from prepablate_engine.learners.base import Problem, Shape, Subsets
from prepablate_engine.learners.linear import costs
from prepablate_engine.learners.svm import Svm

SETS = 4


def planted(form, labels, *, rows=300, columns=12, scale=1.0):
    """Each label is half as common as the one before. A fifth of the rows are for testing."""
    rng = np.random.default_rng(labels)
    odds = 0.5 ** np.arange(labels)
    y = rng.choice(labels, rows, p=odds / odds.sum())
    x = rng.normal(size=(labels, columns))[y] + 2 * rng.normal(size=(rows, columns))
    x *= scale * (rng.random(x.shape) < 0.3)
    train, test = np.split(np.arange(rows), [rows * 4 // 5])
    values = csr_array(x) if form == "sparse" else pl.DataFrame(x, orient="row")
    sets = np.arange(columns, dtype=np.int32) % SETS
    return Problem(values, train, test, y[train], list(map(str, range(labels))), sets, SETS)


def linear_svc(svm, problem, subset):
    """Decision values: (labels, test rows)."""
    encoded, used = problem.encode(), subset[problem.set_of_column]
    weighting = "balanced" if svm.balanced else None
    model = LinearSVC(C=svm.C, class_weight=weighting, tol=1e-10, max_iter=10**5, random_state=0)
    values = model.fit(encoded.train[:, used], problem.y).decision_function(encoded.test[:, used])
    return np.array([-values, values]) if values.ndim == 1 else values.T


def first_round(svm, problem):
    """Each subset that lacks one set, with its decision values."""
    session, masks = svm.open(problem, np.arange(len(problem.labels))), ~np.eye(SETS, dtype=bool)
    while len(masks):
        answers = session.fit(Subsets(masks, np.ones(SETS, dtype=bool)))
        assert answers.converged.all()
        yield from zip(masks, answers.values, strict=False)
        masks = masks[len(answers.values) :]


@pytest.mark.parametrize("form", ["table", "sparse"])
@pytest.mark.parametrize("labels", [2, 5])
def test_balanced_is_scikit_learns_class_weight(form, labels):
    svm, problem = Svm(1.0, intercept=True, balanced=True), planted(form, labels)
    for subset, values in first_round(svm, problem):
        np.testing.assert_allclose(values, linear_svc(svm, problem, subset), atol=1e-6)


def test_only_the_weighted_svm_has_new_settings():
    assert Svm(1.0, intercept=True).settings == {"C": 1.0, "intercept": True}
    assert Svm(1.0, intercept=True, balanced=True).settings["class_weight"] == "balanced"


@pytest.mark.parametrize(("scale", "C"), [(1e-5, 1.0), (1e-7, 1.0), (1.0, 1e-6)])
@pytest.mark.parametrize(("labels", "balanced"), [(2, True), (3, False)])
@pytest.mark.parametrize("columns", [12, 400])
def test_tiny_decision_values_are_right_to_their_own_scale(scale, C, labels, balanced, columns):
    """Every row is then on the support, so the SVM is a ridge regression on the signs."""
    svm = Svm(C, intercept=True, balanced=balanced)
    problem = planted("sparse", labels, columns=columns, scale=scale)
    signs = np.where(problem.y == 0, 1, -1)
    weights = compute_sample_weight("balanced" if balanced else None, problem.y)
    for subset, values in first_round(svm, problem):
        x = svm.design(problem.values.toarray()[:, subset[problem.set_of_column]])
        train, ridge = x[problem.train], np.eye(x.shape[1]) / (2 * C)
        w = np.linalg.solve(train.T * weights @ train + ridge, signs * weights @ train)
        allowed = max(1e-8 * np.ptp(values, axis=1).max(), 2e-15)
        np.testing.assert_allclose(values[0], x[problem.test] @ w, rtol=0, atol=allowed)


@pytest.mark.parametrize("scale", [1e4, 1e8])
def test_large_values_that_separate_the_labels(scale):
    svm = Svm(1.0, intercept=True, balanced=True)
    problem = planted("sparse", 2, rows=60, columns=200, scale=scale)
    for subset, values in first_round(svm, problem):
        np.testing.assert_allclose(values, linear_svc(svm, problem, subset), atol=1e-8)


@pytest.mark.parametrize("columns", [12, 400])
def test_weights_keep_their_digits_with_large_values(columns):
    svm = Svm(1.0, intercept=True)
    problem = planted("sparse", 3, rows=100, columns=columns, scale=1e8)
    encoded, session = problem.encode(), svm.open(problem, np.arange(3))
    weights, converged = svm.weights(problem, encoded.train)
    values = session.fit(Subsets(np.ones((1, SETS), dtype=bool))).values[0]
    assert converged
    np.testing.assert_allclose(weights @ svm.design(encoded.test).T, values, atol=1e-7)


@pytest.mark.parametrize("form", ["table", "sparse"])
def test_labels_in_blocks_give_the_same_fits(form, monkeypatch):
    svm, problem = Svm(1.0, intercept=True, balanced=True), planted(form, 5)
    train = problem.encode().train
    together = [values for _, values in first_round(svm, problem)], svm.weights(problem, train)[0]
    monkeypatch.setattr(costs, "WIDE_BUDGET", costs.Budget(2 * 8 * 300, 0))
    apart = [values for _, values in first_round(svm, problem)], svm.weights(problem, train)[0]
    for found, expected in zip(apart, together, strict=True):
        np.testing.assert_allclose(found, expected, rtol=0, atol=2e-8)


@pytest.mark.parametrize(("form", "columns"), [("table", 20), ("sparse", 100)])
def test_the_estimate_of_memory_is_above_the_peak_and_near_it(form, columns):
    svm = Svm(1.0, intercept=True)
    list(first_round(svm, planted(form, 3)))  # Loads the compiled code, which sessions share.
    problem = planted(form, 3, rows=20_000, columns=columns)
    entries = problem.values.nnz if form == "sparse" else 20_000 * columns
    tracemalloc.start()
    list(first_round(svm, problem))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < svm.memory(Shape(16_000, 4000, columns, entries, SETS, 3)) < 4 * peak

"""The learners that solve a batch of subsets together, each against scikit-learn."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.sparse import csr_array
from sklearn import linear_model
from sklearn.svm import LinearSVC

from prepablate_engine.learners import linear_classifiers, ridge, svm
from prepablate_engine.learners.base import Donors, Problem, Subsets
from prepablate_engine.learners.estimator import estimator_learner
from prepablate_engine.learners.feeding import Feeding
from prepablate_engine.learners.linear import batched, costs
from prepablate_engine.learners.ridge import Ridge
from prepablate_engine.learners.svm import Svm
from prepablate_engine.settings import Method

SETS = 4
ALL, EACH = np.ones(SETS, dtype=bool), np.eye(SETS, dtype=bool)
TRAIN, TEST = np.arange(160), np.arange(160, 200)
DONORS = Donors(1, np.roll(TRAIN, 7), np.roll(np.arange(40), 3))
BATCHES = [
    Subsets(~EACH, base=ALL),
    Subsets(np.vstack([EACH, ALL])),
    Subsets(~EACH, base=ALL, shuffled=np.arange(SETS), donors=DONORS),
    Subsets(EACH & False, shuffled=np.arange(SETS), donors=DONORS),
    Subsets(EACH[1:] | EACH[0], base=EACH[0]),
]


def planted(labels, *, weighted=False, columns=9, form="table"):
    """Columns far from zero, of which the last is a copy. One label stands for a numeric target."""
    rng = np.random.default_rng(labels)
    x = 5 + rng.normal(size=(200, columns))
    x[:, -1] = x[:, 0]
    y = x @ rng.normal(size=columns) + rng.normal(size=200)
    if labels > 1:
        y = np.digitize(y, np.quantile(y, 1 - 0.4 ** np.arange(1, labels)))
    values = csr_array(x) if form == "matrix" else pl.DataFrame(x, orient="row")
    sets = np.arange(columns, dtype=np.int32) % SETS
    problem = Problem(values, TRAIN, TEST, y[TRAIN], list(map(str, range(labels))), sets, SETS)
    return replace(problem, weights=rng.uniform(0.2, 3, len(TRAIN)) if weighted else None)


def fits(learner, problem, model):
    """For each fit of `BATCHES`: our answers, its place in them, `model` fitted alike, its rows."""
    session, encoded = learner.open(problem, np.arange(len(problem.labels))), problem.encode()
    parts = [csr_array(part).toarray() for part in (encoded.train, encoded.test)]
    for subsets in BATCHES:
        while len(subsets):
            answers = session.fit(subsets)
            assert answers.converged.all()
            for fit in range(len(answers.converged)):
                own = subsets.masks[fit, problem.set_of_column]
                copied = problem.set_of_column == (subsets.shuffled[fit] if subsets.donors else -1)
                train, test = (
                    np.hstack([part[:, own], part[donors][:, copied]])
                    for part, donors in zip(parts, DONORS[1:], strict=True)
                )
                yield answers, fit, model.fit(train, problem.y, problem.weights), test
            subsets = subsets.take(list(range(len(answers.converged), len(subsets))))


def by_label(values):
    return np.array([-values, values]) if values.ndim == 1 else values.T


def learner_for(classifier, problem, *, is_short_named=True):
    feeding = Feeding(None, False, np.arange(0))
    method = Method(learner="logistic" if is_short_named else "own.model", class_weight="none")
    learner = estimator_learner(classifier, method, feeding)
    return linear_classifiers.on_shared_solver(learner, method, problem.values)


CASES = pytest.mark.parametrize(
    ("labels", "class_weight", "weighted", "form"),
    [
        (2, None, False, "matrix"),
        (2, "balanced", True, "table"),
        (3, "balanced", False, "table"),
        (4, None, True, "matrix"),
    ],
)


@CASES
@pytest.mark.parametrize("C", [0.01, 100.0])
def test_logistic_regression(labels, class_weight, weighted, form, C):
    problem = planted(labels, weighted=weighted, form=form)
    model = linear_model.LogisticRegression(C=C, class_weight=class_weight)
    learner = learner_for(model, problem)
    model.set_params(solver="newton-cholesky", tol=1e-13)
    for answers, fit, fitted, test in fits(learner, problem, model):
        np.testing.assert_allclose(
            answers.probabilities[fit], fitted.predict_proba(test).T, 0, 1e-7
        )
        expected = by_label(fitted.decision_function(test))
        np.testing.assert_allclose(answers.values[fit], expected, 0, 1e-6)


@CASES
def test_ridge_classifier(labels, class_weight, weighted, form):
    problem = planted(labels, weighted=weighted, form=form)
    model = linear_model.RidgeClassifier(3.0, class_weight=class_weight)
    learner = learner_for(model, problem)
    assert learner.shares_work
    for answers, fit, fitted, test in fits(learner, problem, model):
        expected = by_label(fitted.decision_function(test))
        np.testing.assert_allclose(answers.values[fit], expected, 0, 1e-10)


@CASES
@pytest.mark.parametrize("steps", [100, 1])
def test_svm_also_when_the_batch_leaves_fits_unsolved(
    labels, class_weight, weighted, form, steps, monkeypatch
):
    monkeypatch.setattr(batched, "MAX_STEPS", steps)
    problem = planted(labels, weighted=weighted, form=form)
    model = LinearSVC(class_weight=class_weight, tol=1e-12, dual=False)
    for answers, fit, fitted, test in fits(Svm(1.0, True, bool(class_weight)), problem, model):
        expected = by_label(fitted.decision_function(test))
        np.testing.assert_allclose(answers.values[fit], expected, 0, 1e-5)


@pytest.mark.parametrize(("labels", "class_weight"), [(2, "balanced"), (4, None)])
@pytest.mark.parametrize("intercept", [True, False])
def test_svm_on_few_sparse_rows(labels, class_weight, intercept, monkeypatch):
    monkeypatch.setattr(costs, "MAX_SHORT_ROWS", len(TRAIN))
    monkeypatch.setattr(svm.SetSession, "fit", None)
    problem = planted(labels, weighted=True, columns=200, form="matrix")
    problem = replace(problem, values=problem.values * (problem.values > 6) / 5)
    learner = Svm(0.1, intercept, bool(class_weight))
    model = LinearSVC(C=0.1, fit_intercept=intercept, class_weight=class_weight, tol=1e-10)
    for answers, fit, fitted, test in fits(learner, problem, model.set_params(max_iter=10**5)):
        expected = by_label(fitted.decision_function(test))
        np.testing.assert_allclose(answers.values[fit], expected, 0, 1e-6)


@pytest.mark.parametrize("form", ["table", "matrix"])
@pytest.mark.parametrize(("columns", "weighted"), [(9, False), (9, True), (170, True)])
def test_ridge_regression(form, columns, weighted):
    problem = planted(1, weighted=weighted, columns=columns, form=form)
    for answers, fit, fitted, test in fits(Ridge(2.0), problem, linear_model.Ridge(2.0)):
        np.testing.assert_allclose(answers.predicted[fit], fitted.predict(test), 0, 1e-8)
    session = Ridge(2.0).open(problem, np.arange(1))
    [guesses] = session.fit(Subsets(~ALL[None])).predicted
    np.testing.assert_allclose(guesses, np.average(problem.y, weights=problem.weights))


@pytest.mark.parametrize(
    ("model", "is_short_named"),
    [
        (linear_model.LogisticRegression(), False),
        (linear_model.LogisticRegression(max_iter=5), True),
        (linear_model.LogisticRegression(C=np.inf), True),
        (linear_model.RidgeClassifier(class_weight={0: 2}), True),
        (linear_model.RidgeClassifier(fit_intercept=False), True),
    ],
)
def test_any_other_model_is_left_to_scikit_learn(model, is_short_named):
    assert not learner_for(model, planted(2), is_short_named=is_short_named).shares_work


@pytest.mark.parametrize("columns", [9, 170])
@pytest.mark.parametrize("cells", [0, ridge.MAX_SOLVED_CELLS])
def test_ridge_weights_of_a_sparse_matrix_by_either_method(monkeypatch, cells, columns):
    monkeypatch.setattr(ridge, "MAX_SOLVED_CELLS", cells)
    problem = planted(1, weighted=True)
    train = sparse.random_array((len(problem.y), columns), density=0.2, format="csr", rng=0)
    [weights], _ = Ridge(2.0).weights(problem, train)
    fitted = linear_model.Ridge(2.0).fit(train.toarray(), problem.y, problem.weights)
    np.testing.assert_allclose(weights, [*fitted.coef_, fitted.intercept_], 0, 1e-8)

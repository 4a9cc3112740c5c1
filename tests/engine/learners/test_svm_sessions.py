"""The default learner as the runner sees it, against scikit-learn's `LinearSVC`."""

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.svm import LinearSVC

from prepablate_engine.learners.base import Problem, Subsets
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

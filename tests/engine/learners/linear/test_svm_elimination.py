"""Single fits and recursive feature elimination, against plain loops over LIBLINEAR."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from svm_cases import KINDS, assert_exact, dense, liblinear, make_case

from prepablate_engine.learners.linear import Elimination, Targets, fit_weights


def plain_elimination(case, fixed):
    train, test = dense(case.train), dense(case.test)
    free = train.shape[1] - fixed
    columns = np.arange(free)
    while True:
        used = np.r_[columns, free : free + fixed]
        weights = liblinear(train[:, used], case.targets, case.C)
        yield columns, weights @ test[:, used].T
        if len(columns) == 1:
            return
        scores = np.linalg.norm(weights[:, : len(columns)], axis=0).round(9)
        size = 2 ** int(np.ceil(np.log2(len(columns))) - 1)
        columns = np.sort(columns[np.argsort(-scores, kind="stable")[:size]])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n_train", "C"), [(70, 0.01), (70, 1.0), (500, 0.02)])
def test_weights(kind, n_train, C):
    case = make_case(kind, 20, n_train=n_train, C=C)
    fit = fit_weights(case.train, case.test, case.targets, C)
    assert fit.converged
    assert_exact(fit.weights, liblinear(dense(case.train), case.targets, C))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n_labels", "fixed"), [(2, 0), (4, 1)])
def test_every_step(kind, n_labels, fixed):
    case = make_case(kind, 21, n_labels=n_labels, n_sets=12)
    elimination = Elimination(case.train, case.test, case.targets, case.C, fixed=fixed)
    for columns, values in plain_elimination(case, fixed):
        step = elimination.step(len(columns))
        assert step.fit.converged
        assert step.columns.tolist() == columns.tolist()
        assert_exact(step.fit.values, values)


def test_steps_in_any_order_and_sizes_above_the_number_of_columns():
    case = make_case("binary", 22)
    expected = {len(columns): (columns, values) for columns, values in plain_elimination(case, 0)}
    elimination = Elimination(case.train, case.test, case.targets, case.C)
    for size in (4, 64, 1, 4096, 16):
        columns, values = expected[min(size, max(expected))]
        step = elimination.step(size)
        assert step.columns.tolist() == columns.tolist()
        assert_exact(step.fit.values, values)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_of_tied_columns_the_earlier_stay(form):
    """Each instance has a feature of its own, so by symmetry all the weights are as large."""
    train = form(np.hstack([np.eye(40), np.zeros((40, 3))]))
    targets = Targets.of(np.arange(40) % 2, np.array([1]))
    assert Elimination(train, train, targets, 0.3).step(8).columns.tolist() == list(range(8))

"""Each method on its own, whatever the estimates would choose."""

import numba
import numpy as np
import pytest
from svm_cases import KINDS, assert_exact, candidates, dense, make_case

from prepablate_engine.learners.linear import newton
from prepablate_engine.learners.linear.columns import MergedColumns
from prepablate_engine.learners.linear.descent import solve_on_gram, solve_on_rows
from prepablate_engine.learners.linear.fits import LANES, SubsetFits
from prepablate_engine.learners.linear.gram import Gram
from prepablate_engine.learners.linear.kernels.panels import sweep
from prepablate_engine.learners.linear.neighbours import Neighbours
from prepablate_engine.learners.linear.objective import Objective

EPOCHS = 10**5
sparse_kinds = pytest.mark.parametrize("kind", ["binary", "real"])
variety = pytest.mark.parametrize(
    ("seed", "n_labels", "C"), [(0, 4, 0.01), (1, 2, 0.05), (2, 19, 0.1), (3, 3, 1.0)]
)


def objective(case):
    return Objective(case.targets, 0.5 / case.C, longest=100)


def merged(case):
    return MergedColumns(case.train, case.test, case.set_of_column, case.n_sets)


def cold_batch(case, subsets):
    batch = SubsetFits.empty(subsets, len(case.targets), case.train.shape[0], case.test.shape[0])
    batch.slack[:] = 1
    return batch


def mixed_batch(case, seed):
    subsets = np.random.default_rng(seed).random((6, case.n_sets)) < 0.6
    subsets[0], subsets[1], subsets[2] = True, False, np.arange(case.n_sets) == 2
    return cold_batch(case, subsets)


def descend(case, batch, epochs=EPOCHS):
    solve_on_rows(merged(case), objective(case), batch, np.arange(len(batch.subsets)), epochs)
    return batch


def by_newton(case, batch):
    train, test = case.train.astype(float), case.test.astype(float)
    fits = np.arange(len(batch.subsets))
    newton.solve_by_newton(train, test, case.set_of_column, objective(case), batch, fits)
    return batch


def assert_solved(case, batch):
    assert batch.solved.all()
    assert_exact(batch.values, case.expected(batch.subsets))


@numba.njit
def call_sweep(panels, pivots):
    sweep(panels, pivots)


def from_panels(panels):
    return panels.transpose(1, 0, 2).reshape(panels.shape[1], -1)


@variety
@sparse_kinds
def test_descent_on_rows(kind, seed, n_labels, C):
    case = make_case(kind, seed, n_labels=n_labels, C=C)
    assert_solved(case, descend(case, mixed_batch(case, seed)))


@variety
@sparse_kinds
def test_descent_on_the_gram_matrix(kind, seed, n_labels, C):
    case = make_case(kind, seed, n_labels=n_labels, C=C)
    batch, gram = mixed_batch(case, seed), Gram(merged(case))
    gram.move_to(batch.subsets[0])
    for fit in range(len(batch.subsets)):
        solve_on_gram(gram.visit(batch.subsets[fit]), objective(case), batch, fit, EPOCHS)
    assert_solved(case, batch)


def test_descent_that_runs_out_of_epochs_says_so_and_newton_finishes():
    case = make_case("binary", 4)
    batch = descend(case, mixed_batch(case, 4), epochs=3)
    assert not batch.solved[0].any()
    assert_solved(case, by_newton(case, batch))


@variety
@sparse_kinds
@pytest.mark.parametrize("forward", [False, True])
@pytest.mark.parametrize("doubt", [0.0, 1.0])
def test_neighbours(kind, seed, n_labels, C, forward, doubt):
    case = make_case(kind, seed, n_labels=n_labels, C=C)
    base = np.arange(case.n_sets) >= (3 if forward else 0)
    batch = cold_batch(case, candidates(base, np.flatnonzero(base != forward)[::-1]))
    batch.slack[:] = descend(case, cold_batch(case, base[None])).slack
    neighbours = Neighbours(Gram(merged(case)), objective(case), batch, base)
    neighbours.solve(np.ones(len(batch.subsets), bool), np.full(len(case.targets), doubt))
    assert batch.solved.mean() > (0.9 if C < 1 else 0.5)
    assert_exact(batch.values[batch.solved], case.expected(batch.subsets)[batch.solved])


@variety
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("iterative", [False, True])
def test_newton(kind, seed, n_labels, C, iterative, monkeypatch):
    if iterative:
        monkeypatch.setattr(newton, "MAX_FACTORISED", 0)
    case = make_case(kind, seed, n_labels=min(n_labels, 5), C=C)
    assert_solved(case, by_newton(case, mixed_batch(case, seed)))


@sparse_kinds
def test_gram_matrix_follows_any_sequence_of_subsets(kind):
    case = make_case(kind, 7)
    if kind == "real":
        case.train.data[case.set_of_column[case.train.indices] == 4] *= 1e7
    gram, rows = Gram(merged(case)), np.vstack([dense(case.train), dense(case.test)])
    for step, subset in enumerate(np.random.default_rng(7).random((30, case.n_sets)) < 0.7):
        panels = gram.move_to(subset) if step % 3 else gram.visit(subset)
        part = rows[:, subset[case.set_of_column]]
        expected = part[: case.train.shape[0]] @ part.T
        found = from_panels(panels)[:, : len(rows)]
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-13 * expected.max())


@pytest.mark.parametrize(("pivots", "size"), [(0, 32), (5, 16), (16, 16), (37, 48), (96, 96)])
def test_sweep_equals_the_block_formula(pivots, size):
    x = np.random.default_rng(size).normal(size=(size, 200))
    whole = x @ x.T + 5 * np.eye(size)
    inverse, b = np.linalg.inv(whole[:pivots, :pivots]), whole[:pivots, pivots:]
    schur = whole[pivots:, pivots:] - b.T @ inverse @ b
    panels = whole.reshape(size, -1, LANES).transpose(1, 0, 2).astype(np.float32, order="C")
    call_sweep(panels, pivots)
    expected = np.block([[-inverse, inverse @ b], [b.T @ inverse, schur]])
    np.testing.assert_allclose(from_panels(panels), expected, rtol=1e-3, atol=2e-4)

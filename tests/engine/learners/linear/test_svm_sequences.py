"""The public solver, through the sequences of calls that runs make."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import load_breast_cancer
from svm_cases import KINDS, Case, assert_exact, candidates, dense, make_case

from prepablate_engine.learners.linear import (
    SubsetSvm,
    Targets,
    costs,
    label_costs,
    memory_needed,
)

each_kind = pytest.mark.parametrize("kind", KINDS)


def check(svm, case, wanted, base=None):
    expected = case.expected(wanted)
    while len(wanted):
        solutions = svm.fit(wanted, base)
        count = len(solutions.values)
        assert count > 0 and solutions.converged.all()
        assert_exact(solutions.values, expected[:count])
        wanted, expected = wanted[count:], expected[count:]


def backward(svm, case, rng, *, stripe=slice(None), base=None):
    base = np.ones(case.n_sets, bool) if base is None else base
    while base.sum() > 1:
        check(svm, case, candidates(base, np.flatnonzero(base)[stripe]), base)
        base = candidates(base, rng.choice(np.flatnonzero(base)))


@each_kind
@pytest.mark.parametrize("n_labels", [2, 5])
def test_backward(kind, n_labels):
    case = make_case(kind, n_labels, n_labels=n_labels, n_sets=10)
    svm = SubsetSvm(*case.arguments)
    check(svm, case, np.ones((1, case.n_sets), bool))
    check(svm, case, np.eye(case.n_sets, dtype=bool))
    backward(svm, case, np.random.default_rng(0))


@each_kind
def test_a_stripe_of_each_round_entered_cold(kind):
    case = make_case(kind, 10, n_labels=2, n_sets=12)
    base = np.arange(case.n_sets) != 5
    backward(
        SubsetSvm(*case.arguments),
        case,
        np.random.default_rng(1),
        stripe=slice(1, None, 2),
        base=base,
    )


@each_kind
def test_forward_from_nothing(kind):
    case = make_case(kind, 11, n_sets=9)
    svm, base = SubsetSvm(*case.arguments), np.zeros(case.n_sets, bool)
    for chosen in (2, 4, 0, 1, 8, 6, 3, 5, 7):
        check(svm, case, candidates(base, np.flatnonzero(~base)), base)
        base[chosen] = True  # In place: the solver must not have kept the caller's array.


@each_kind
def test_paths_in_both_directions(kind):
    case = make_case(kind, 12)
    svm, path = SubsetSvm(*case.arguments), np.tri(case.n_sets, dtype=bool)
    check(svm, case, path[::-1])
    check(svm, case, path)


@each_kind
def test_any_calls_with_any_base(kind):
    case, rng = make_case(kind, 13, n_labels=3), np.random.default_rng(13)
    svm = SubsetSvm(*case.arguments)
    for _ in range(12):
        base = rng.random(case.n_sets) < 0.7
        near = candidates(base, rng.integers(case.n_sets, size=3))
        check(svm, case, near if rng.random() < 0.7 else rng.random(near.shape) < 0.5, base)


@pytest.mark.parametrize("kind", ["binary", "table"])
def test_short_of_memory_it_solves_a_prefix(kind, monkeypatch):
    for budget in "TALL_BUDGET", "WIDE_BUDGET":
        monkeypatch.setattr(costs, budget, costs.Budget(6000, 3000))
    case = make_case(kind, 14)
    svm = SubsetSvm(*case.arguments)
    assert len(svm.fit(np.eye(case.n_sets, dtype=bool), None).values) == 2
    backward(svm, case, np.random.default_rng(14))


@pytest.mark.parametrize("kind", ["binary", "real"])
def test_ill_conditioned(kind):
    case = make_case(kind, 15, n_labels=2, C=1.0)
    backward(SubsetSvm(*case.arguments), case, np.random.default_rng(15))


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_unscaled_columns_meet_the_optimality_condition(form):
    """LIBLINEAR does not converge here, so the answer is held against the objective's gradient."""
    x, label = load_breast_cancer(return_X_y=True)
    y, width = 2.0 * label[None] - 1, x.shape[1]
    targets = Targets.of(label, np.array([1]))
    svm = SubsetSvm(
        form(x), form(np.eye(width)), np.arange(width, dtype=np.int32), width, targets, 1.0
    )
    solutions = svm.fit(np.ones((1, width), bool), None)
    w = solutions.values[0, 0]
    assert solutions.converged.all()
    assert abs(w - 2 * (y * np.maximum(1 - y * (x @ w), 0)) @ x).max() < 1e-6


def test_the_order_of_entries_and_their_types_change_nothing():
    case = make_case("binary", 16)
    train = case.train
    backwards = np.concatenate(
        [train.indices[a:b][::-1] for a, b in zip(train.indptr, train.indptr[1:], strict=False)]
    )
    shuffled = csr_array(
        (train.data.astype(bool), backwards.astype(np.int64), train.indptr.astype(np.int64)),
        train.shape,
    )
    backward(SubsetSvm(shuffled, *case.arguments[1:]), case, np.random.default_rng(16))


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("emptied", ["train", "test"])
def test_no_features_at_all(form, emptied):
    full = make_case("binary", 17)
    train, test = dense(full.train) * (emptied != "train"), dense(full.test) * (emptied != "test")
    case = Case(form(train), form(test), *full.arguments[2:])
    backward(SubsetSvm(*case.arguments), case, np.random.default_rng(17))


@each_kind
def test_a_label_that_a_fold_never_saw(kind):
    case = make_case(kind, 18, n_labels=2)
    case.targets.label_of_row[:] = 1
    everything = np.ones((1, case.n_sets), bool)
    solutions = SubsetSvm(*case.arguments).fit(everything, None)
    # Negating a row and its target leaves the problem as it was, and gives LIBLINEAR two labels.
    flip = np.where(np.arange(case.train.shape[0]) % 2, 1.0, -1.0)
    flipped = Case(
        dense(case.train) * flip[:, None],
        case.test,
        case.set_of_column,
        case.n_sets,
        Targets.of(np.arange(len(flip)) % 2, np.array([0])),
        case.C,
    )
    assert_exact(solutions.values, flipped.expected(everything))


def test_a_fit_that_cannot_converge_is_marked():
    case = make_case("table", 19)
    case.train[:, case.set_of_column == 4] *= 1e200
    with np.errstate(all="ignore"):
        svm = SubsetSvm(*case.arguments)
        assert not svm.fit(np.ones((1, case.n_sets), bool), None).converged.any()
        check(svm, case, (np.arange(case.n_sets) != 4)[None])


def test_planning_figures_grow_with_the_problem():
    assert (np.diff(label_costs([600, 300, 90, 10])) < 0).all()
    small, large = (memory_needed(n, n // 2, 90 * n, 1700 * n, 91, 17) for n in (300, 3000))
    assert 0 < small < large < 1 << 30


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, env=os.environ | environment, check=True, capture_output=True, text=True
    ).stdout


def test_planning_and_tables_never_load_numba():
    code = """
import sys, numpy as np
from prepablate_engine.learners.linear import Targets, fit_weights
fit_weights(np.eye(2), np.eye(2), Targets.of(np.arange(2), np.arange(1)), 1.0)
print("numba" in sys.modules, "sklearn" in sys.modules)
"""
    assert run_python(code).split() == ["False"] * 2


ONE_KERNEL = """
from prepablate_engine.learners.compiling import on_compile
from prepablate_engine.learners.svm import warm_up
on_compile(lambda: print("compiling"))
warm_up()
"""


def test_only_the_first_run_compiles_and_says_so(tmp_path):
    assert run_python(ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path)) == "compiling\n"
    assert run_python(ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path)) == ""


def test_kernels_run_with_nowhere_to_cache_them():
    nowhere = {"NUMBA_CACHE_DIR": "", "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    assert run_python(ONE_KERNEL, **nowhere) == "compiling\n"


@pytest.mark.parametrize("seed", range(12))
def test_random_shapes_scales_and_penalties_meet_the_optimality_condition(seed):
    """Held against the objective's gradient, since LIBLINEAR gives up on some of these."""
    rng = np.random.default_rng(seed)
    case = make_case(
        KINDS[seed % len(KINDS)],
        100 + seed,
        n_train=int(rng.integers(12, 400)),
        n_labels=int(rng.integers(2, 20)),
        n_sets=int(rng.integers(5, 16)),
        C=10 ** rng.uniform(-4, 1.5),
    )
    x = dense(case.train) * rng.choice([1, 1, 3, 0.01], case.n_sets)[case.set_of_column]
    form = np.asarray if isinstance(case.train, np.ndarray) else csr_array
    # Each test row picks out one weight.
    svm = SubsetSvm(form(x), form(np.eye(x.shape[1])), *case.arguments[2:])
    base = np.ones(case.n_sets, bool)
    while base.sum() > 1:
        batch = svm.fit(candidates(base, np.flatnonzero(base)), base)
        assert batch.converged.all()
        for subset, w in zip(batch.subsets, batch.values, strict=True):
            used = x * subset[case.set_of_column]
            y, row_costs = case.targets.signs(slice(None)), case.targets.costs(slice(None))
            pull = 2 * case.C * row_costs * y * np.maximum(1 - y * (w @ used.T), 0)
            # A gradient is the error times the Hessian, whose norm is at most this.
            hessian = 1 + 2 * case.C * row_costs.max() * np.linalg.norm(used, 2) ** 2
            assert np.linalg.norm(w - pull @ used, axis=1).max() < 1e-8 * hessian
        base = candidates(base, rng.choice(np.flatnonzero(base)))

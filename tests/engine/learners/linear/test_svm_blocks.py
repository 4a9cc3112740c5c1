"""Dense blocks beside sparse columns, against LIBLINEAR."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from svm_cases import assert_exact, candidates, dense, make_case

from prepablate_engine.learners.linear import SubsetSvm, costs, fit_weights
from prepablate_engine.learners.linear.columns import MergedColumns
from prepablate_engine.learners.linear.gram import Gram


def with_blocks(kind, seed, **shape):
    """Set 2 is only a block, and set 4 has one beside its sparse columns. A row lacks both."""
    case = make_case(kind, seed, **shape)
    training, rng = case.train.shape[0], np.random.default_rng(seed)
    vectors = rng.normal(size=(training + case.test.shape[0], 80 + 64)) / 5
    vectors[:training, :20] += case.targets.signs(0)[:, None] / 10
    vectors[11] = 0
    rows = np.hstack([vectors, np.vstack([dense(case.train), dense(case.test)])])
    rows = rows if kind == "wide" else sparse.csr_array(rows)
    sets = np.r_[[2] * 80, [4] * 64, case.set_of_column]
    return replace(case, train=rows[:training], test=rows[training:], set_of_column=sets)


def merged(case):
    return MergedColumns(case.train, case.test, case.set_of_column, case.n_sets)


def solved(svm, subsets, base):
    values = []
    while len(values) < len(subsets):
        batch = svm.fit(subsets[len(values) :], base)
        assert batch.converged.all()
        values += list(batch.values)
    return values


def test_the_gram_matrix_follows_blocks_in_and_out():
    case = with_blocks("binary", 0)
    columns, rows = merged(case), np.vstack([dense(case.train), dense(case.test)])
    assert list(columns.blocks) == [2, 4]
    gram = Gram(columns)
    for step, subset in enumerate(np.random.default_rng(0).random((20, case.n_sets)) < 0.6):
        panels = gram.move_to(subset) if step % 3 else gram.visit(subset)
        part = rows[:, subset[case.set_of_column]]
        found = panels.transpose(1, 0, 2).reshape(columns.training, -1)[:, : len(rows)]
        np.testing.assert_allclose(found, part[: columns.training] @ part.T, rtol=0, atol=1e-12)


@pytest.mark.parametrize(("kind", "seed"), [("binary", 0), ("real", 1), ("wide", 2)])
@pytest.mark.parametrize("has_room_for_gram", [True, False])
def test_rounds_of_removals_are_exact(kind, seed, has_room_for_gram, monkeypatch):
    if not has_room_for_gram:
        monkeypatch.setattr(costs, "MAX_GRAM_BYTES", 0)
    case = with_blocks(kind, seed, n_labels=3)
    svm, base = SubsetSvm(*case.arguments), np.ones(case.n_sets, dtype=bool)
    for removed in 0, 4, 5:
        subsets = candidates(base, np.flatnonzero(base))
        assert_exact(solved(svm, subsets, base), case.expected(subsets))
        base = base & (np.arange(case.n_sets) != removed)
    alone = np.eye(case.n_sets, dtype=bool)
    assert_exact(solved(svm, alone, None), case.expected(alone))


def test_data_that_is_nothing_but_a_block():
    case = with_blocks("wide", 3)
    fit = fit_weights(case.train, case.test, case.targets, case.C)
    assert_exact(fit.values, case.expected(np.ones((1, case.n_sets), dtype=bool))[0])


def test_whole_numbers_stay_in_single_precision():
    counts = np.random.default_rng(0).integers(1, 4, (30, 100)).astype(float)
    assert MergedColumns(counts, counts[:2], np.zeros(100, dtype=int), 1).dtype == np.float32

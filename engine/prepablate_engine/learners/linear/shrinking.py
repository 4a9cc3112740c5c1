"""Fits on ever fewer binary columns. They share one Gram matrix, less each dropped column."""

import numpy as np
from scipy import sparse

from prepablate_engine.learners.linear.batch import Batch, Floats, Indices, Matrix, Objective
from prepablate_engine.learners.linear.costs import MAX_GRAM_BYTES
from prepablate_engine.learners.linear.descent import solve_on_gram
from prepablate_engine.learners.linear.kernels.counts import add_shared_counts
from prepablate_engine.learners.linear.kernels.lanes import LANES, aligned, padded
from prepablate_engine.learners.linear.rows import Rows
from prepablate_engine.learners.linear.targets import Targets
from prepablate_engine.learners.linear.weights import Fit

# With fewer entries than this share of the Gram matrix's, descent on the rows is the faster.
LEAST_SHARE_OF_ENTRIES = 1 / 32
MAX_EPOCHS = 2000


class ShrinkingGram:
    def __init__(self, train: Matrix, test: Matrix, targets: Targets, C: float) -> None:
        self._train, self._test = sparse.csc_array(train), sparse.csc_array(test)
        self._objective = Objective.of(targets, C, test)
        rows = train.shape[0]
        self._panels = aligned(padded(rows) * rows, np.float32).reshape(-1, rows, LANES)
        self._panels[:] = 0
        self._held = np.zeros(train.shape[1], dtype=bool)

    @staticmethod
    def suits(train: sparse.csr_array, test: sparse.csr_array) -> bool:
        is_binary = (train.data == 1).all() and (test.data == 1).all()
        return is_binary and 4 * train.shape[0] ** 2 <= MAX_GRAM_BYTES and _pays(train)

    def fit(self, columns: Indices, start: Floats | None) -> Fit | None:
        """`None` where the general methods would do better. `start` is a similar fit's slack."""
        train = self._train[:, columns]
        if not _pays(train):
            return None
        self._move_to(columns)
        targets, ridge = self._objective.targets.signs(slice(None)), self._objective.ridge
        batch = Batch.empty(np.ones((1, 1), dtype=bool), len(targets), train.shape[0], 0)
        batch.slack[0] = 1 if start is None else start
        solve_on_gram(self._panels, self._objective, batch, 0, MAX_EPOCHS)
        if not batch.converged.all():
            return None
        weights = targets * np.maximum(batch.slack[0], 0) / ridge @ train
        return Fit(weights, weights @ self._test[:, columns].T, batch.slack[0], converged=True)

    def _move_to(self, columns: Indices) -> None:
        wanted = np.zeros_like(self._held)
        wanted[columns] = True
        for sign, changed in (1.0, wanted & ~self._held), (-1.0, self._held & ~wanted):
            part = self._train[:, np.flatnonzero(changed)].astype(np.float32)
            add_shared_counts(Rows.of(part.tocsr()), Rows.of(part.T), sign, self._panels)
        self._held = wanted


def _pays(train: sparse.sparray) -> bool:
    return train.nnz >= LEAST_SHARE_OF_ENTRIES * train.shape[0] ** 2

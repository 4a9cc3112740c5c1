"""Sparse or wide data: each fit goes to the method that should be the cheapest for it."""

from functools import cached_property

import numpy as np

from prepablate_engine.svm import costs
from prepablate_engine.svm.batch import LANES, Batch, Floats, Indices, Masks, Matrix, Objective
from prepablate_engine.svm.columns import MergedColumns
from prepablate_engine.svm.descent import solve_on_gram, solve_on_rows
from prepablate_engine.svm.gram import Gram
from prepablate_engine.svm.neighbours import Neighbours
from prepablate_engine.svm.newton import solve_by_newton

CLOSE_SHARE = 0.2
"""A set that holds more of the base's K + λI than this takes its candidate too far from it."""
PATIENCE = 20
"""Descent gives way to Newton's method after this many times the epochs that it should need."""


class WideData:
    def __init__(
        self, train: Matrix, test: Matrix, set_of_column: Indices, sets: int, objective: Objective
    ) -> None:
        self._columns = columns = MergedColumns(train, test, set_of_column, sets)
        self._objective = objective
        gram_bytes = columns.training * columns.instances * np.dtype(columns.dtype).itemsize
        self._affords_gram = gram_bytes + 12 * sets * columns.instances <= costs.MAX_GRAM_BYTES

    @cached_property
    def _gram(self) -> Gram:
        return Gram(self._columns)

    def solve(self, batch: Batch, base: Masks | None, doubt: Floats) -> int:
        """Work on a prefix of the batch, and return its length."""
        columns, objective = self._columns, self._objective
        work = self._workload(batch)
        alone = np.array([work.on_rows, self._cycles_on_gram(work, batch, base), work.by_newton])
        close = self._close_to(base, batch.subsets)
        if base is not None and work.as_neighbours(close.sum()) < alone.min(axis=0) @ close:
            Neighbours(self._gram, objective, batch, base).solve(close, doubt)
            count = len(close)
        else:
            full_lanes = max(1, LANES // len(objective.targets))
            count = costs.fits_in_a_batch(alone.min(axis=0), full_lanes)
        fits = np.flatnonzero(~batch.converged[:count])
        on_rows, on_gram, _ = alone[:, fits].argmin(axis=0) == np.arange(3)[:, None]
        epochs = int(min(PATIENCE * work.epochs.max(), 1e6))
        solve_on_rows(columns, objective, batch, fits[on_rows], epochs)
        for fit in fits[on_gram]:
            self._gram.move_to(self._anchor(batch, base, fit))
            solve_on_gram(self._gram, objective, batch, fit, epochs)
        for fit in fits[~batch.converged[fits]]:
            design, set_of_column = columns.design(batch.subsets[fit])
            train, test = design[: columns.training], design[columns.training :]
            solve_by_newton(train, test, set_of_column, objective, batch, np.array([fit]))
        return min(count, len(close))

    def _anchor(self, batch: Batch, base: Masks | None, fit: int) -> Masks:
        """Where to keep the Gram matrix: at the base, or else at the last subset that was large."""
        if base is not None:
            return base
        subset, current = batch.subsets[fit], self._gram.subset
        return subset if 2 * subset.sum() > current.sum() else current

    def _workload(self, batch: Batch) -> costs.Workload:
        columns, targets = self._columns, self._objective.targets
        supports = (batch.slack[0] > 0).sum(axis=1).astype(float)
        if (supports == columns.training).all():
            supports = costs.expected_supports((targets > 0).sum(axis=1), columns.training)
        subsets = batch.subsets.astype(float)
        return costs.Workload(
            columns.training,
            columns.instances,
            supports,
            subsets @ columns.entries,
            subsets @ np.diff(columns.first_column),
            subsets @ columns.norms / self._objective.ridge,
        )

    def _cycles_on_gram(self, work: costs.Workload, batch: Batch, base: Masks | None) -> Floats:
        if not self._affords_gram:
            return np.full(len(batch.subsets), np.inf)
        columns = self._columns
        effort = (columns.entries + 4 * columns.instances) * columns.instances / LANES
        changed = batch.subsets if base is None else batch.subsets != base
        return work.on_gram(changed @ effort + columns.training * columns.instances / 2)

    def _close_to(self, base: Masks | None, subsets: Masks) -> Masks:
        if base is None or not self._affords_gram:
            return np.zeros(len(subsets), dtype=bool)
        norms, changed = self._columns.norms, subsets != base
        is_small = changed @ norms <= CLOSE_SHARE * (norms @ base + self._objective.ridge)
        return is_small & (changed.sum(axis=1) == 1)

"""Sparse or wide data: each fit goes to the method that should be the cheapest for it."""

from functools import cached_property

import numpy as np

from prepablate_engine.arrays import Floats, Indices, Masks, Matrix
from prepablate_engine.learners.linear import costs
from prepablate_engine.learners.linear.columns import MergedColumns
from prepablate_engine.learners.linear.descent import solve_on_gram, solve_on_rows
from prepablate_engine.learners.linear.fits import LANES, SubsetFits
from prepablate_engine.learners.linear.gram import Gram
from prepablate_engine.learners.linear.neighbours import Neighbours
from prepablate_engine.learners.linear.newton import solve_by_newton
from prepablate_engine.learners.linear.objective import Objective

CLOSE_SHARE = 0.2
"""A set that holds more of the base's K + λI than this takes its candidate too far from it."""
PATIENCE = 30
"""Descent gives way to Newton's method after this many times the epochs that it should need."""
ON_ROWS, ON_GRAM, BY_NEWTON = range(3)


class WideData:
    def __init__(self, train: Matrix, test: Matrix, set_of_column: Indices, sets: int) -> None:
        self._columns = columns = MergedColumns(train, test, set_of_column, sets)
        gram_bytes = columns.training * columns.instances * np.dtype(columns.dtype).itemsize
        self._affords_gram = gram_bytes + 12 * sets * columns.instances <= costs.MAX_GRAM_BYTES
        # How the last work compared with its estimate, which corrects the next.
        self._neighbours_overrun = self._epochs_overrun = 1.0

    @cached_property
    def _gram(self) -> Gram:
        return Gram(self._columns)

    def solve(
        self, objective: Objective, batch: SubsetFits, base: Masks | None, doubt: Floats
    ) -> int:
        work, unsolved = self._workload(objective, batch, base, doubt), ~batch.converged
        alone = self._cycles_alone(work, batch, base)
        cheapest = alone.min(axis=0) * unsolved
        close = self._close_to(base, batch.subsets, objective.ridge) & unsolved
        together = work.as_neighbours(close.sum())
        if base is not None and self._neighbours_overrun * together < cheapest @ close:
            neighbours = Neighbours(self._gram, objective, batch, base)
            neighbours.solve(close, doubt)
            left_over = cheapest @ (close * (~batch.solved).mean(axis=1))
            self._neighbours_overrun = (neighbours.cycles + left_over) / together
        else:
            full_lanes = LANES // (len(objective.targets) if base is None else 1)
            batch = batch.head(costs.fits_in_a_batch(cheapest, max(full_lanes, 1)))
        fits = np.flatnonzero(~batch.converged)
        methods = alone[:, fits].argmin(axis=0)
        self._solve_alone(objective, batch, base, fits, methods, work.epochs[fits])
        return len(batch.subsets)

    def _solve_alone(
        self,
        objective: Objective,
        batch: SubsetFits,
        base: Masks | None,
        fits: Indices,
        methods: Indices,
        epochs: Floats,
    ) -> None:
        columns = self._columns
        limit = int(min(PATIENCE * epochs.max(initial=0), 1e6))
        taken = solve_on_rows(columns, objective, batch, fits[methods == ON_ROWS], limit)
        for fit in fits[methods == ON_GRAM]:
            self._gram.move_to(self._anchor(batch, base, fit))
            its_epochs = solve_on_gram(
                self._gram.visit(batch.subsets[fit]), objective, batch, fit, limit
            )
            taken = max(taken, its_epochs)
        if taken and (base is not None or len(batch.subsets) == 1):
            self._epochs_overrun = taken / epochs[methods != BY_NEWTON].max()
        for fit in fits[~batch.converged[fits]]:
            design, set_of_column = columns.design(batch.subsets[fit])
            if 2 * design.nnz >= np.prod(design.shape):
                design = design.toarray()
            train, test = design[: columns.training], design[columns.training :]
            solve_by_newton(train, test, set_of_column, objective, batch, np.array([fit]))

    def _anchor(self, batch: SubsetFits, base: Masks | None, fit: int) -> Masks:
        """Where to keep the Gram matrix: at the base, or else at the last subset that was large."""
        if base is not None:
            return base
        subset, current = batch.subsets[fit], self._gram.subset
        return subset if 2 * subset.sum() > current.sum() else current

    def _workload(
        self, objective: Objective, batch: SubsetFits, base: Masks | None, doubt: Floats
    ) -> costs.Workload:
        columns, ridge = self._columns, objective.ridge
        supports = (batch.slack[0] > 0).sum(axis=1).astype(float)
        if (supports == columns.training).all():
            supports = costs.expected_supports(objective.targets.own_rows(), columns.training)
        subsets = batch.subsets.astype(float)
        in_blocks = subsets @ columns.block_widths
        shared = np.bincount(columns.set_of_column, columns.is_shared, subsets.shape[1])
        return costs.Workload(
            columns.training,
            columns.instances,
            supports,
            (batch.slack[0] > -doubt[:, None]).sum(axis=1),
            float(self._stiffness(np.ones(subsets.shape[1]) if base is None else base, ridge)),
            subsets @ columns.entries + in_blocks * columns.instances,
            subsets @ np.diff(columns.first_column) + in_blocks,
            subsets @ shared + in_blocks,
            self._stiffness(subsets, ridge),
        )

    def _stiffness(self, subsets: Floats | Masks, ridge: float) -> Floats:
        # Some rows have far fewer columns of their own than the average.
        own = ridge + subsets @ self._columns.lone_norms / 4
        return subsets @ self._columns.norms / own

    def _cycles_alone(self, work: costs.Workload, batch: SubsetFits, base: Masks | None) -> Floats:
        """(methods, subsets)."""
        columns, labels = self._columns, len(work.supports)
        epochs = work.epochs * self._epochs_overrun
        # Lanes share a pass over the rows only as far as their subsets overlap.
        passes = (labels + LANES / (1 if base is None else len(batch.subsets))) / LANES
        a_row = 3 * columns.entries + (12 + columns.block_widths) * columns.instances
        effort = a_row * columns.instances / LANES
        changed = batch.subsets if base is None else batch.subsets != base
        building = changed @ effort if self._affords_gram else np.full(len(changed), np.inf)
        return np.array(
            [work.on_rows(epochs, passes), work.on_gram(epochs, building), work.by_newton]
        )

    def _close_to(self, base: Masks | None, subsets: Masks, ridge: float) -> Masks:
        if base is None or not self._affords_gram:
            return np.zeros(len(subsets), dtype=bool)
        norms, changed = self._columns.norms, subsets != base
        is_small = changed @ norms <= CLOSE_SHARE * (norms @ base + ridge)
        is_sparse = changed @ self._columns.block_widths == 0
        return is_small & is_sparse & (changed.sum(axis=1) == 1)

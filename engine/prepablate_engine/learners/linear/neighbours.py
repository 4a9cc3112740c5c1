"""A round's candidates, solved together with the base's system as their preconditioner."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from prepablate_engine.arrays import Floats, Indices, Masks
from prepablate_engine.learners.linear import costs
from prepablate_engine.learners.linear.fits import LANES, SubsetFits
from prepablate_engine.learners.linear.gram import Gram
from prepablate_engine.learners.linear.kernels.conjugate import (
    Iterates,
    improve,
    keep_iterates,
    start_iterates,
)
from prepablate_engine.learners.linear.kernels.lanes import aligned, padded
from prepablate_engine.learners.linear.kernels.systems import (
    Changes,
    Systems,
    certify,
    factorise,
    find_residuals,
    start_duals,
)
from prepablate_engine.learners.linear.objective import Objective

MAX_PASSES = 3
MAX_CERTIFICATIONS = 2
MAX_REFINEMENTS = 4
SINGLE_PRECISION_GAIN = 1e-5
"""The share of a residual that is left when single precision has done what it can."""
OFF_SHARE = 0.25
"""A candidate whose support differs from the others' by more than this is better off alone."""


class Neighbours:
    def __init__(self, gram: Gram, objective: Objective, batch: SubsetFits, base: Masks) -> None:
        self._objective, self._batch = objective, batch
        self._panels = gram.move_to(base)
        sets = (batch.subsets != base).argmax(axis=1)
        self._changes = Changes(gram.patterns, sets, np.where(base[sets], -1.0, 1.0))
        self._rough_changes = self._changes._replace(patterns=gram.rough_patterns)
        self.cycles = 0.0
        """An estimate of the work done."""

    def solve(self, fits: Masks, doubt: Floats) -> None:
        """Solve what it can of `fits`, whose guessed slack may be off by each label's `doubt`."""
        pending = fits[:, None] & ~self._batch.solved
        for _ in range(MAX_PASSES):
            for group in self._groups(np.flatnonzero(pending.any(axis=0)), doubt):
                pending[:, group] = self._solve_labels(group, pending[:, group].copy(), doubt)

    def _groups(self, labels: Indices, doubt: Floats) -> Iterator[Indices]:
        """As many labels at a time as there are lanes, or as there is memory for their systems."""
        near = (self._batch.slack[0, labels] > -doubt[labels, None]).sum(axis=1)
        sizes = (self._panels.itemsize + 4) * near**2
        while len(labels):
            count = np.clip(np.cumsum(sizes).searchsorted(costs.MAX_GRAM_BYTES), 1, LANES)
            yield labels[:count]
            labels, sizes = labels[count:], sizes[count:]

    def _solve_labels(self, labels: Indices, active: Masks, doubt: Floats) -> Masks:
        """Return the fits that are solved on their working rows, but turn out to need others."""
        objective, batch, changes = self._objective, self._batch, self._changes
        systems, duals = self._lay_out(labels, active, doubt)
        sizes, signs = np.diff(systems.bounds), objective.targets.signs(labels)
        passing = objective.passing_squares(batch.errors[:, None], labels)
        blocks = aligned(len(systems.swept), self._panels.dtype)
        factorise(self._panels, systems, blocks)
        self.cycles += costs.factorising(systems.pivots, sizes)
        incomplete = np.zeros_like(active)
        for _ in range(MAX_CERTIFICATIONS):
            settled = self._refine(systems, blocks, active, duals, passing / 4)
            squares = certify(
                self._panels, systems, changes, settled, duals, signs, labels, batch.table
            )
            self.cycles += settled.sum(axis=0) @ costs.certifying(sizes, batch.table.shape[2])
            batch.solved[:, labels] |= settled & (squares <= passing)
            # A near miss is rounding in single precision, and not a row left out.
            incomplete |= settled & (squares > 1e4 * passing)
            if not (active := settled & ~incomplete & (squares > passing)).any():
                break
        return incomplete

    def _refine(
        self, systems: Systems, blocks: Floats, active: Masks, duals: Floats, enough: Floats
    ) -> Masks:
        """Improve the active duals, and return those that look optimal on their working rows."""
        residuals = aligned(duals.size, np.float64).reshape(duals.shape)
        vectors = aligned(len(Iterates._fields) * duals.size, np.float32)
        state = Iterates(*vectors.reshape(len(Iterates._fields), *duals.shape))
        most_off = _most_off(1.5 * systems.pivots)
        settled = np.zeros_like(active)
        for _ in range(MAX_REFINEMENTS):
            find_residuals(systems, blocks, self._changes, active, duals, residuals)
            squares = start_iterates(systems, active, duals, residuals, state)
            goals = np.maximum(squares * SINGLE_PRECISION_GAIN**2, enough)
            reached, cycles = improve(systems, self._rough_changes, active, state, goals, most_off)
            keep_iterates(systems, reached, state, duals)
            self.cycles += cycles
            settled |= reached & (goals == enough)
            if not (active := reached & ~settled).any():
                break
        return settled

    def _lay_out(self, labels: Indices, active: Masks, doubt: Floats) -> tuple[Systems, Floats]:
        """Choose the working rows, and start the duals from the guessed slack."""
        objective, slack = self._objective, self._batch.slack
        chosen = [
            _working_rows(slack[:, label], fits, doubt[label])
            for label, fits in zip(labels, active.T, strict=True)
        ]
        sizes = np.array([padded(len(rows)) for rows, _ in chosen])
        bounds, starts = np.cumsum([0, *sizes]), np.cumsum([0, *sizes**2])
        instances, signs = np.zeros(bounds[-1], np.int64), np.zeros(bounds[-1], np.float32)
        ridges = np.full(bounds[-1], objective.ridge)
        by_row = objective.targets.signs(labels), objective.ridges(labels)
        for (rows, _), first, y, ridge in zip(chosen, bounds, *by_row, strict=False):
            places = slice(first, first + len(rows))
            instances[places], signs[places], ridges[places] = rows, y[rows], ridge[rows]
        pivots, swept = np.array([count for _, count in chosen]), aligned(starts[-1], np.float32)
        systems = Systems(bounds, pivots, instances, signs, ridges, starts, swept)
        duals = aligned(len(slack) * bounds[-1], np.float64).reshape(len(slack), bounds[-1])
        start_duals(systems, labels, self._batch.table, duals)
        return systems, duals


def _working_rows(slack: Floats, fits: Masks, doubt: float) -> tuple[Indices, int]:
    """The rows near any fit's support, with those on most first, and how many those are.

    Fits that are far from the rest are struck from `fits`.
    """
    on = slack > 0
    expected = 2 * on[fits].sum(axis=0, dtype=np.uint16) > fits.sum()
    pivots = int(expected.sum())
    fits &= (on != expected).sum(axis=1, dtype=np.uint16) <= _most_off(pivots)
    near = (slack > -doubt)[fits].any(axis=0)
    # A missing row costs a second factorisation, which leaving out a few would not repay.
    near |= near.mean() > 0.85
    return np.concatenate([np.flatnonzero(expected), np.flatnonzero(near & ~expected)]), pivots


def _most_off(supports: Any) -> Any:
    return 48 + OFF_SHARE * supports

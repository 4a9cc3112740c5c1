"""A round's candidates, solved together with the base's system as their preconditioner."""

import numpy as np

from prepablate_engine.svm.batch import Batch, Floats, Indices, Masks, Objective
from prepablate_engine.svm.gram import Gram
from prepablate_engine.svm.kernels import neighbours as kernels
from prepablate_engine.svm.kernels.lanes import LANES, aligned, padded

MAX_PASSES = 3
MAX_REFINEMENTS = 6
SINGLE_PRECISION_GAIN = 1e-5
"""The share of a residual that is left when single precision has done what it can."""


class Neighbours:
    def __init__(self, gram: Gram, objective: Objective, batch: Batch, base: Masks) -> None:
        self._objective, self._batch = objective, batch
        self._panels = gram.move_to(base)
        sets = (batch.subsets != base).argmax(axis=1)
        self._changes = kernels.Changes(gram.patterns, sets, np.where(base[sets], -1.0, 1.0))

    def solve(self, fits: Masks, doubt: Floats) -> None:
        """Solve what it can of `fits`, whose guessed slack may be off by each label's `doubt`."""
        pending = fits[:, None] & ~self._batch.solved
        for _ in range(MAX_PASSES):
            labels = np.flatnonzero(pending.any(axis=0))
            for first in range(0, len(labels), LANES):
                group = labels[first : first + LANES]
                pending[:, group] = self._solve_labels(group, pending[:, group].copy(), doubt)

    def _solve_labels(self, labels: Indices, pending: Masks, doubt: Floats) -> Masks:
        """Return the fits that were solved on their working rows but need others too."""
        objective, batch, changes = self._objective, self._batch, self._changes
        systems, duals = self._lay_out(labels, pending, doubt)
        kernels.factorise(self._panels, systems)
        residuals = aligned(duals.size, np.float64).reshape(duals.shape)
        fields = len(kernels.Iterates._fields)
        state = kernels.Iterates(
            *aligned(fields * duals.size, np.float32).reshape(fields, *duals.shape)
        )
        most_off = 48 + systems.pivots // 3
        enough = objective.tolerance**2 / 2
        settled, active = np.zeros_like(pending), pending
        for _ in range(MAX_REFINEMENTS):
            kernels.find_residuals(systems, changes, active, duals, residuals)
            squares = kernels.start_iterates(systems, active, duals, residuals, state)
            goals = np.maximum(squares * SINGLE_PRECISION_GAIN**2, enough)
            reached = kernels.improve(systems, changes, active, state, goals, most_off)
            kernels.keep_iterates(systems, reached, state, duals)
            settled |= reached & (goals == enough)
            if not (active := reached & ~settled).any():
                break
        squares = kernels.certify(
            self._panels, systems, changes, settled, duals, objective.targets, labels, batch.table
        )
        solved = squares <= objective.tolerance**2
        batch.solved[:, labels] |= solved
        return settled & ~solved

    def _lay_out(
        self, labels: Indices, pending: Masks, doubt: Floats
    ) -> tuple[kernels.Systems, Floats]:
        """Choose the working rows, and start the duals from the guessed slack."""
        objective, slack = self._objective, self._batch.slack
        working, pivots = [], []
        for label, fits in zip(labels, pending.T, strict=True):
            guesses = slack[:, label] if fits.all() else slack[fits, label]
            near = np.flatnonzero(guesses.max(axis=0) > -doubt[label])
            expected = 2 * (guesses[:, near] > 0).sum(axis=0) > len(guesses)
            working.append(np.concatenate([near[expected], near[~expected]]))
            pivots.append(expected.sum())
        sizes = padded(np.array([len(rows) for rows in working]))
        bounds, starts = np.cumsum([0, *sizes]), np.cumsum([0, *sizes**2])
        instances, signs = np.zeros(bounds[-1], np.uint32), np.zeros(bounds[-1], np.float32)
        duals = aligned(len(slack) * bounds[-1], np.float64).reshape(len(slack), bounds[-1])
        duals[:] = 0
        for label, rows, first in zip(labels, working, bounds, strict=False):
            places = slice(first, first + len(rows))
            instances[places], signs[places] = rows, objective.targets[label, rows]
            np.maximum(slack[:, label, rows], 0, out=duals[:, places])
        duals *= signs / np.float64(objective.ridge)
        gram, swept = aligned(starts[-1], self._panels.dtype), aligned(starts[-1], np.float32)
        return kernels.Systems(
            bounds, np.array(pivots), instances, signs, starts, gram, swept, objective.ridge
        ), duals

"""Dense data with more rows than columns, which needs no compiled code."""

import numpy as np

from prepablate_engine.learners.linear import costs
from prepablate_engine.learners.linear.batch import (
    Batch,
    Floats,
    Indices,
    Masks,
    Objective,
    are_alike,
)
from prepablate_engine.learners.linear.newton import solve_by_newton


class TallTable:
    def __init__(
        self, train: Floats, test: Floats, set_of_column: Indices, objective: Objective
    ) -> None:
        self._train, self._test = train, test
        self._set_of_column, self._objective = set_of_column, objective

    def solve(self, batch: Batch, base: Masks | None, doubt: Floats) -> int:
        """Work on a prefix of the batch, and return its length."""
        columns, rows = batch.subsets[:, self._set_of_column], len(self._train)
        widths = columns.sum(axis=1)
        cycles = len(self._objective.targets) * costs.newton_cycles(rows, widths, rows * widths / 8)
        fits = np.arange(min(len(columns), costs.fits_in_a_batch(cycles, 2)))
        for group in [fits] if are_alike(columns[fits]) else fits[:, None]:
            used = columns[group].any(axis=0)
            train, test = (m if used.all() else m[:, used] for m in (self._train, self._test))
            solve_by_newton(train, test, self._set_of_column[used], self._objective, batch, group)
        return len(fits)

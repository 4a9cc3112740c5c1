"""Dense data with more rows than columns, which needs no compiled code."""

from dataclasses import dataclass

import numpy as np

from prepablate_engine.arrays import Floats, Indices, Masks
from prepablate_engine.learners.linear import costs
from prepablate_engine.learners.linear.fits import SubsetFits, are_alike
from prepablate_engine.learners.linear.newton import solve_by_newton
from prepablate_engine.learners.linear.objective import Objective


@dataclass(frozen=True)
class TallTable:
    train: Floats
    test: Floats
    set_of_column: Indices

    def solve(
        self, objective: Objective, batch: SubsetFits, base: Masks | None, doubt: Floats
    ) -> int:
        columns, rows = batch.subsets[:, self.set_of_column], len(self.train)
        widths = columns.sum(axis=1)
        cycles = (~batch.solved).sum(axis=1) * costs.newton_cycles(rows, widths, rows * widths / 8)
        count = min(len(columns), costs.fits_in_a_batch(cycles, 2))
        fits = np.flatnonzero(~batch.converged[:count])
        for group in [fits] if are_alike(columns[fits]) else fits[:, None]:
            used = np.logical_or.reduce(columns[group])
            # A copy of the used columns is faster to work on, but a large one costs too much room.
            is_copied = 2 * used.sum() <= len(used) or 8 * rows * used.sum() <= costs.CHUNK_BYTES
            taken = used if is_copied and not used.all() else slice(None)
            train, test = self.train[:, taken], self.test[:, taken]
            solve_by_newton(train, test, self.set_of_column[taken], objective, batch, group)
        return count

"""Ridge regression on many subsets of a tall table, all from one Gram matrix."""

import numpy as np

from prepablate_engine.arrays import Floats, Masks
from prepablate_engine.learners.linear.design import Chosen, Design, inverted


class LeastSquares:
    """Minimises Σ c (y - w·x)² + Σ λw² for each row of `targets`, which is (outputs, rows)."""

    def __init__(self, targets: Floats, costs: Floats) -> None:
        self._targets, self._costs = targets, costs
        self._sums: tuple[Design, Floats, Floats] | None = None

    def fit(self, design: Design, masks: Masks, near: Masks) -> tuple[Floats, Masks]:
        """As `BatchedNewton.fit`. There is one step, so `near` is of no use."""
        gram, moments = self._sums_of(design)
        chosen = Chosen(masks)
        systems = chosen.penalised(chosen.blocks(gram), design.penalties)
        right = moments[chosen.columns] * chosen.is_real[..., None]
        try:
            unknowns = np.linalg.solve(systems, right)
        except np.linalg.LinAlgError:
            unknowns = inverted(systems) @ right
        values = [chosen.values(chosen.spread(each.T), design.test) for each in unknowns.T]
        return np.concatenate(values, axis=1), np.ones(len(masks), dtype=bool)

    def _sums_of(self, design: Design) -> tuple[Floats, Floats]:
        """XᵀcX and Xᵀcy."""
        if self._sums is None or self._sums[0] is not design:
            columns, roots = len(design.train), np.sqrt(self._costs)
            gram, moments = np.zeros((columns, columns)), np.zeros((columns, len(self._targets)))
            for rows in design.row_blocks(columns):
                block = design.train[:, rows] * roots[rows]
                gram += block @ block.T
                moments += block @ (self._targets[:, rows] * roots[rows]).T
            self._sums = design, gram, moments
        return self._sums[1:]

"""What the solver minimises, and how near the optimum a fit must come."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from prepablate_engine.arrays import Floats, Indices, Matrix
from prepablate_engine.learners.linear.targets import Targets

VALUE_ERROR = 1e-8
"""How far a decision value may be from the optimum's, in units of `value_scale`."""


def value_scale(values: Floats) -> Floats:
    """The unit, at most 1, in which each fit's errors and ties are measured.

    `values` is (fits, labels, instances). The unit is their spread over the instances, since an
    intercept can hold tiny differences far from zero. Constant values have no differences to lose.
    """
    spreads = np.ptp(values, axis=2) if values.shape[2] > 1 else abs(values).sum(axis=2)
    widest = spreads.max(axis=1)
    return np.where(widest == 0, 1, np.minimum(widest, 1))


@dataclass(frozen=True)
class Objective:
    """Minimise λ|w|² + Σ c max(0, 1 - y w·x)² for each label's signs y and costs c."""

    targets: Targets
    ridge: float
    """λ = 1 / 2C."""
    longest: float
    """The norm of the longest test row, which turns an error in w into one in decision values."""

    @classmethod
    def of(cls, targets: Targets, C: float, test: Matrix) -> Self:
        longest = float(np.sqrt((test.astype(float, copy=False) ** 2).sum(axis=1).max(initial=1)))
        return cls(targets, 0.5 / C, longest)

    def ridges(self, labels: int | Indices) -> Floats:
        """λ / c for each row: in the dual problem, this is all that a cost changes."""
        return self.ridge / self.targets.costs(labels)

    def passing_squares(self, errors: Floats, labels: int | Indices) -> Floats:
        """The squared dual residuals that keep decision values within `errors` of the optimum's.

        A residual r moves w by at most |r| / 2√(λ / c), where c is the highest cost.
        """
        return np.asarray(4 * self.ridges(labels).min(axis=-1) * (errors / self.longest) ** 2)

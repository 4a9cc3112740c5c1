"""What the solver's methods share: the objective, and the fits that they fill in."""

from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from prepablate_engine.learners.linear.targets import Targets

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Masks = NDArray[np.bool_]
Matrix: TypeAlias = csr_array | Floats

LANES = 16
"""The floats that kernels work on at a time."""
VALUE_ERROR = 1e-8
"""No decision value is further than this from the optimum's."""


@dataclass(frozen=True)
class Objective:
    """Minimise λ|w|² + Σ max(0, 1 - y w·x)² for each label's row y of `targets`."""

    targets: Targets
    ridge: float
    """λ = 1 / 2C."""
    weight_error: float
    """How far w may be from the optimum."""

    @classmethod
    def of(cls, targets: Targets, C: float, test: Matrix) -> Self:
        """Accurate enough for the longest row of `test`."""
        longest = float(np.sqrt((test.astype(float) ** 2).sum(axis=1).max(initial=0)))
        return cls(targets, 0.5 / C, VALUE_ERROR / max(longest, 1))

    @property
    def tolerance(self) -> float:
        """A dual residual r moves w by at most |r| / 2√λ."""
        return 2 * self.ridge**0.5 * self.weight_error


@dataclass(frozen=True)
class Batch:
    """Fits of every label on some subsets. They start as guesses, and are solved in any order."""

    subsets: Masks
    table: Floats
    """(subsets, labels, instances): the slack, the decision values, and padding for kernels."""
    solved: Masks
    """(subsets, labels)."""
    training: int
    tested: int

    @classmethod
    def empty(cls, subsets: Masks, labels: int, training: int, tested: int) -> Self:
        table = np.empty((len(subsets), labels, -(-(training + tested) // LANES) * LANES))
        return cls(subsets, table, np.zeros(table.shape[:2], dtype=bool), training, tested)

    @property
    def slack(self) -> Floats:
        """1 - y w·x, which on the support is λ times the dual variable."""
        return self.table[..., : self.training]

    @property
    def values(self) -> Floats:
        return self.table[..., self.training : self.training + self.tested]

    @property
    def converged(self) -> Masks:
        return np.all(self.solved, axis=1)

    def head(self, count: int) -> Self:
        subsets, table, solved = self.subsets[:count], self.table[:count], self.solved[:count]
        return replace(self, subsets=subsets, table=table, solved=solved)


def are_alike(masks: Masks) -> bool:
    """Whether each row has at least half of what any has, so that their fits can share work."""
    least = masks.sum(axis=1).min(initial=masks.size)
    return bool(2 * least >= np.count_nonzero(masks.any(axis=0)))

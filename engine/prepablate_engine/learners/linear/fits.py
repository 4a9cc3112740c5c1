"""The fits that the solver's methods fill in."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from prepablate_engine.arrays import Floats, Masks
from prepablate_engine.learners.linear.objective import VALUE_ERROR

LANES = 16
"""The floats that kernels work on at a time."""


@dataclass(frozen=True)
class SubsetFits:
    """Fits of every label on some subsets. They start as guesses, and are solved in any order."""

    subsets: Masks
    table: Floats
    """(subsets, labels, instances): the slack, the decision values, and padding for kernels."""
    solved: Masks
    """(subsets, labels)."""
    errors: Floats
    """For each subset, how far its decision values may be from the optimum's."""
    training: int
    tested: int

    @classmethod
    def empty(cls, subsets: Masks, labels: int, training: int, tested: int) -> Self:
        table = np.empty((len(subsets), labels, -(-(training + tested) // LANES) * LANES))
        solved, errors = np.zeros(table.shape[:2], dtype=bool), np.full(len(table), VALUE_ERROR)
        return cls(subsets, table, solved, errors, training, tested)

    @property
    def slack(self) -> Floats:
        """1 - y w·x, which on the support is λ / c times the dual variable."""
        return self.table[..., : self.training]

    @property
    def values(self) -> Floats:
        return self.table[..., self.training : self.training + self.tested]

    @property
    def converged(self) -> Masks:
        return np.all(self.solved, axis=1)

    def head(self, count: int) -> Self:
        names = "subsets", "table", "solved", "errors"
        return replace(self, **{name: getattr(self, name)[:count] for name in names})


def are_alike(masks: Masks) -> bool:
    """Whether each row has at least half of what any has, so that their fits can share work."""
    least = masks.sum(axis=1).min(initial=masks.size)
    return bool(2 * least >= np.count_nonzero(masks.any(axis=0)))

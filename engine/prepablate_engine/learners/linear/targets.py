"""What each label's one-vs-rest problem asks of each training row, and at what cost."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from prepablate_engine.arrays import Floats, Indices


@dataclass(frozen=True)
class Targets:
    """Signs and costs are worked out on demand, since all labels by all rows may not fit."""

    label_of_row: Indices
    labels: Indices
    """The label that each problem sets against the rest."""
    row_costs: Floats
    """The weight of each row's loss, in every problem. All are above zero."""
    own_costs: Floats
    """By label: a further factor on the weight of its rows, in its own problem only."""

    @classmethod
    def of(
        cls,
        label_of_row: Indices,
        labels: Indices,
        row_weights: Floats | None = None,
        *,
        balanced: bool = False,
    ) -> Self:
        """`balanced` is `class_weight="balanced"` as LIBLINEAR applies it.

        With two labels it weights both sides. With more, the rest always has a weight of 1.
        """
        counts = np.bincount(label_of_row, row_weights, minlength=labels.max() + 1)
        seen = np.count_nonzero(counts)
        weights = counts.sum() / (seen * np.where(counts, counts, 1))
        costs = np.broadcast_to(1.0, len(label_of_row)) if row_weights is None else row_weights
        if balanced and seen == 2:
            return cls(label_of_row, labels, costs * weights[label_of_row], np.ones(len(counts)))
        return cls(label_of_row, labels, costs, weights if balanced else np.ones(len(counts)))

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, problems: slice) -> Self:
        return replace(self, labels=self.labels[problems])

    def own_rows(self) -> Indices:
        return np.bincount(self.label_of_row, minlength=len(self.own_costs))[self.labels]

    def signs(self, problems: int | Indices | slice) -> Floats:
        """1 for the label's own rows and -1 for the rest. The last axis is the rows."""
        return np.where(self.label_of_row == self.labels[problems, None], 1.0, -1.0)

    def costs(self, problems: int | Indices | slice) -> Floats:
        labels = self.labels[problems, None]
        return np.where(self.label_of_row == labels, self.own_costs[labels], 1.0) * self.row_costs

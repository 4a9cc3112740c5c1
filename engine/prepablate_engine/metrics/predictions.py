"""What a metric judges: the predictions of some fits, beside the truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats, Indices

LabelCodes = NDArray[np.int16]
Outcomes = NDArray[Any]
"""Label codes or, in a regression, numbers."""


@dataclass(frozen=True)
class Fitted:
    """One fit's estimator, for a scorer that wants more of it than its answers."""

    estimator: Any
    features: Callable[[Indices], Any]
    """Gives these rows of its test data."""
    rows: Indices


@dataclass(frozen=True)
class Predictions:
    """What some fits made of the same instances. Labels are the dataset's numbers."""

    predicted: Outcomes
    """(fits, instances)"""
    gold: Outcomes
    """(instances, most labels of one instance), padded with -1. A regression has one column."""
    label_count: int
    values: Floats | None = None
    """(fits, `value_labels`, instances), for a metric that `needs_values`."""
    value_labels: Indices | None = None
    probabilities: Floats | None = None
    """Shaped like `values`."""
    given_weights: Floats | None = None
    """The user's weight for each instance."""
    fitted: Fitted | None = None

    @property
    def are_numbers(self) -> bool:
        return self.gold.dtype.kind == "f"

    @cached_property
    def hits(self) -> NDArray[np.bool_]:
        """(fits, instances): whether the prediction is any of the instance's labels."""
        return np.logical_or.reduce([self.predicted == gold for gold in self.gold.T])

    @property
    def errors(self) -> Floats:
        """(fits, instances), in a regression."""
        return self.predicted - self.truth

    @property
    def truth(self) -> Outcomes:
        """The label to which each instance belongs, which is its first; or its number."""
        return self.gold[:, 0]

    @property
    def credited(self) -> Outcomes:
        """The predictions, with a hit on an instance's further label counted as on its first."""
        return np.where(self.hits, self.truth, self.predicted)

    @cached_property
    def weights(self) -> Floats:
        return np.ones(len(self.gold)) if self.given_weights is None else self.given_weights

    def counts_by_label(self) -> Floats:
        """For each fit: the hits of each label, then its instances, then its predictions."""
        truth, count, weights = self.truth, self.label_count, self.given_weights
        instances = np.bincount(truth, weights, count)
        hits = self.hits if weights is None else self.hits * weights
        rows = [
            [np.bincount(truth, its_hits, count), instances, np.bincount(predicted, weights, count)]
            for predicted, its_hits in zip(self.credited, hits, strict=True)
        ]
        return np.array(rows, dtype=np.float64).reshape(len(rows), -1)

    def take(self, instances: Indices) -> Self:
        def part(array: Any) -> Any:
            return None if array is None else array[..., instances]

        return replace(
            self,
            predicted=part(self.predicted),
            gold=self.gold[instances],
            values=part(self.values),
            probabilities=part(self.probabilities),
            given_weights=part(self.given_weights),
            fitted=self.fitted and replace(self.fitted, rows=part(self.fitted.rows)),
        )

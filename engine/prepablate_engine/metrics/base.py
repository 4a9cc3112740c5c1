"""What a metric is: a tally that can be summed over folds, and a score computed from that sum."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats

LabelCodes = NDArray[np.int16]
Units = NDArray[np.intp]
"""A number for each instance. Instances that share one are not independent."""


@dataclass(frozen=True)
class Predictions:
    """What some fits made of the same instances. Labels are the dataset's numbers."""

    predicted: LabelCodes
    """(fits, instances)"""
    gold: LabelCodes
    """(instances, most labels of one instance), padded with -1."""
    label_count: int
    values: Floats | None = None
    """(fits, `value_labels`, instances), for a metric that `needs_values`."""
    value_labels: NDArray[np.intp] | None = None

    @cached_property
    def hits(self) -> NDArray[np.bool_]:
        """(fits, instances): whether the prediction is any of the instance's labels."""
        return np.logical_or.reduce([self.predicted == gold for gold in self.gold.T])

    @property
    def truth(self) -> LabelCodes:
        """The label to which each instance belongs, which is its first."""
        return self.gold[:, 0]

    def counts_by_label(self) -> Floats:
        """For each fit: the hits of each label, then its instances, then its predictions."""
        truth, count = self.truth, self.label_count
        instances = np.bincount(truth, minlength=count)
        rows = [
            [
                np.bincount(truth, hits, count),
                instances,
                np.bincount(np.where(hits, truth, predicted), minlength=count),
            ]
            for predicted, hits in zip(self.predicted, self.hits, strict=True)
        ]
        return np.array(rows, dtype=np.float64).reshape(len(rows), -1)


class Metric(ABC):
    """Higher is better. Methods take many fits at once, along the first axis."""

    title: str
    """Its name within a sentence."""
    weighs_labels_alike = True
    """Whether a rare label counts as much as a common one. Default learners then do the same."""
    needs_values = False
    sums_hits = False
    """Whether the score is the sum of `weights` over the hits, as the paired tests need."""

    @abstractmethod
    def tally(self, predictions: Predictions) -> Floats:
        """A row of numbers for each fit."""

    @abstractmethod
    def score(self, tally: Floats) -> Floats:
        """NaN where the metric is undefined."""

    @abstractmethod
    def standard_error(self, predictions: Predictions, score: float, units: Units) -> float:
        """Of one fit's score."""

    def weights(self, truth: LabelCodes) -> Floats:
        """How much each instance counts. They sum to 1."""
        if not self.weighs_labels_alike:
            return np.full(len(truth), 1 / max(len(truth), 1))
        counts = np.bincount(truth)
        return 1 / (counts[truth] * np.count_nonzero(counts))


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """NaN where there is nothing to divide by."""
    undefined = np.full_like(numerator, np.nan)
    return np.divide(numerator, denominator, out=undefined, where=denominator > 0)


def mean_of_defined(values: Floats) -> Floats:
    """The mean of each row, without its NaNs."""
    return ratio(np.nansum(values, axis=1), np.isfinite(values).sum(axis=1))


def spread_of(influence: Floats, units: Units) -> float:
    """The standard error of a score that each instance moves by its `influence`."""
    return float(np.linalg.norm(np.bincount(units, influence)))

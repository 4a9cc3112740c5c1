"""What a metric is: a tally that can be summed over folds, and a score computed from that sum."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats
from prepablate_engine.metrics.predictions import Outcomes, Predictions
from prepablate_engine.wording import significant

__all__ = ["Predictions"]

Units = NDArray[np.intp]
"""A number for each instance. Instances that share one are not independent."""


@dataclass(frozen=True)
class Target:
    """What a metric may need to know of the whole dataset, whichever fold it scores."""

    label_values: Sequence[Any] = ()
    """By code, each label as the user has it."""
    positive: int = 0
    """The code of the label that is to be found."""
    centre: float = 0.0
    """The mean of a numeric target. Sums of squares about it lose no digits."""


class Metric(ABC):
    """Higher is better. Methods take many fits at once, along the first axis."""

    title: str
    """Its name within a sentence."""
    task: str | None = "classification"
    """Or `regression`. `None` if it is not known which it suits."""
    best = 1.0
    worst = 0.0
    """Either is infinite if there is no bound, or none is known."""
    weighs_labels_alike = True
    """Whether a rare label counts as much as a common one. Default learners then do the same."""
    needs_values = False
    needs_ranks = False
    """Whether it needs only the order of the values, so that near ties can be made exact."""
    needs_probabilities = False
    needs_positive = False
    wants_estimator = False
    """Whether it may look at a fit's estimator and data, and not only at its answers."""
    has_influence = True
    """Whether the predictions alone show how each instance moves the score."""
    sums_merits = False
    """Whether the score is the sum of `weights` times `merits`, as the paired tests need."""
    target = Target()

    @abstractmethod
    def tally(self, predictions: Predictions) -> Floats:
        """A row of numbers for each fit."""

    @abstractmethod
    def score(self, tally: Floats) -> Floats:
        """NaN where the metric is undefined."""

    def influence(self, predictions: Predictions) -> Floats:
        """How far each instance moves one fit's score, to first order."""
        raise NotImplementedError

    def standard_error(self, predictions: Predictions, score: float, units: Units) -> float:
        """Of one fit's score. NaN if its predictions cannot tell."""
        return spread_of(self.influence(predictions), units) if self.has_influence else math.nan

    def merits(self, predictions: Predictions) -> NDArray[Any]:
        """(fits, instances): how well each instance is predicted."""
        return predictions.hits

    def weights(self, truth: Outcomes, given: Floats | None = None) -> Floats:
        """How much each instance counts, if the user has `given` it a weight. They sum to 1."""
        given = np.ones(len(truth)) if given is None else given
        if not self.weighs_labels_alike:
            return given / given.sum()
        totals = np.bincount(truth, given)
        return given / (totals[truth] * np.count_nonzero(totals))

    def about(self, target: Target) -> Self:
        """The metric for one dataset."""
        bound = copy(self)
        bound.target = target
        return bound

    @property
    def is_share(self) -> bool:
        return (self.worst, self.best) == (0, 1)

    @property
    def has_units(self) -> bool:
        """Whether its scores may be of any size, as a squared error's may."""
        return self.best != 1

    def text(self, score: float, decimals: int = 4) -> str:
        return significant(score) if self.has_units else f"{score:z.{decimals}f}"


class Ratio(Metric):
    """One weighted sum over the instances, divided by another. A mean is the simplest case."""

    weighs_labels_alike = False

    def terms(self, predictions: Predictions) -> tuple[NDArray[Any], NDArray[Any]]:
        """What each instance adds above the line and below it. The second may have one row."""
        return self.merits(predictions), np.ones((1, len(predictions.gold)))

    def tally(self, predictions: Predictions) -> Floats:
        sums = [terms @ predictions.weights for terms in self.terms(predictions)]
        return np.column_stack(np.broadcast_arrays(*sums))

    def score(self, tally: Floats) -> Floats:
        return ratio(tally[:, 0], tally[:, 1])

    def influence(self, predictions: Predictions) -> Floats:
        [above], [below] = (terms * predictions.weights for terms in self.terms(predictions))
        total = below.sum() or 1
        return (above - below * above.sum() / total) / total


class OfPositives(Ratio):
    """A ratio about one label. Like scikit-learn's, it is 0 where nothing is below the line."""

    weighs_labels_alike = True
    needs_positive = True

    def found_and_wanted(self, predictions: Predictions) -> tuple[NDArray[Any], NDArray[Any]]:
        """Where each fit predicts the positive label, and in one row where it is true."""
        positive = self.target.positive
        return predictions.credited == positive, predictions.truth[None] == positive

    def score(self, tally: Floats) -> Floats:
        return np.nan_to_num(super().score(tally))


class MeanError(Ratio):
    """The mean of a regression's negated errors, which are its `merits`."""

    task = "regression"
    best, worst = 0.0, -math.inf
    sums_merits = True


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


def block_influence(metric: Metric, predictions: Predictions, blocks: Units) -> Floats:
    """(fits, blocks), by the jackknife, which suits any metric. A row's norm is its error."""
    if len(numbers := np.unique(blocks)) < 2:
        return np.zeros((len(predictions.predicted), 1))
    rests = (predictions.take(np.flatnonzero(blocks != number)) for number in numbers)
    scores = np.column_stack([metric.score(metric.tally(rest)) for rest in rests])
    return np.nan_to_num(mean_of_defined(scores)[:, None] - scores) * np.sqrt(1 - 1 / len(numbers))

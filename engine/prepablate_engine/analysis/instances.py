"""A dataset's scored instances as a sample: what each weighs, and which are independent."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats
from prepablate_engine.metrics import metric_named
from prepablate_engine.metrics.base import Metric, Target, Units, spread_of
from prepablate_engine.metrics.predictions import Outcomes, Predictions
from prepablate_store.reader import Reader, Row
from prepablate_store.reads.evidence import scored_instances


@dataclass(frozen=True)
class Sample:
    gold: Outcomes
    """(instances, most labels of one instance), padded with -1; or a column of numbers."""
    units: Units
    """Equal for the instances of one group, in whichever dataset of the study."""
    metric: str
    given_weights: Floats | None = None
    positive: int = 0

    def __len__(self) -> int:
        return len(self.units)

    @property
    def is_regression(self) -> bool:
        return self.gold.dtype.kind == "f"

    @property
    def tested_metric(self) -> str:
        """A paired test needs a metric that is a weighted sum over instances, which F1 is not."""
        if metric_named(self.metric).sums_merits:
            return self.metric
        return "r2" if self.is_regression else "balanced_accuracy"

    @cached_property
    def tested(self) -> Self:
        return replace(self, metric=self.tested_metric)

    @cached_property
    def weights(self) -> Floats:
        """What each instance's merit adds to the tested metric."""
        return metric_named(self.tested_metric).weights(self.gold[:, 0], self.given_weights)

    @property
    def effective_size(self) -> float:
        """As many independent instances of equal weight would say as much, at the least."""
        return spread_of(self.weights, self.units) ** -2

    @property
    def least_change(self) -> float:
        """In an instance's merit. A hit is all or nothing, so a few equal results prove little."""
        return 0.0 if self.is_regression else 1.0

    @property
    def has_intervals(self) -> bool:
        """Whether `merits` are on the metric's own scale."""
        return self._metric.has_influence or (self._metric.is_share and not self.is_regression)

    def merits(self, predicted: Outcomes) -> Floats:
        """How well a fit does on each instance. Their sum by `weights` moves as the score does.

        For a metric that needs more than predictions, they are those of the tested metric.
        """
        if self._metric.sums_merits:
            return self._metric.merits(self._as_fit(predicted))[0].astype(float)
        if self._metric.has_influence:
            return self._metric.influence(self._as_fit(predicted)) / self.weights
        return self.tested.merits(predicted)

    def merits_of_no_set(self) -> Floats:
        """Those of always predicting the mean, or the most frequent training label."""
        guess = self._metric.target.centre if self.is_regression else 0
        return self.merits(np.full(len(self), guess, dtype=self.gold.dtype))

    def score(self, predicted: Outcomes) -> float:
        """For a metric that needs no decision values."""
        labels = 0 if self.is_regression else int(max(predicted.max(), self.gold.max())) + 1
        fit = replace(self._as_fit(predicted), label_count=labels)
        if not self.is_regression:
            fit = replace(fit, value_labels=np.arange(labels))
        return float(self._metric.score(self._metric.tally(fit))[0])

    def take(self, rows: NDArray[np.intp]) -> Self:
        weights = None if self.given_weights is None else self.given_weights[rows]
        return replace(self, gold=self.gold[rows], units=self.units[rows], given_weights=weights)

    def standard_error(self, predicted: Outcomes, score: float) -> float:
        """NaN for a metric that needs more than predictions to tell."""
        return self._metric.standard_error(self._as_fit(predicted), score, self.units)

    def difference_error(self, one: Outcomes, other: Outcomes) -> float:
        """The standard error of the paired difference between two fits."""
        if not self._metric.has_influence:
            return self.tested.difference_error(one, other)
        influences = [self._metric.influence(self._as_fit(each)) for each in (one, other)]
        return spread_of(influences[0] - influences[1], self.units)

    @cached_property
    def _metric(self) -> Metric:
        centre = np.average(self.gold[:, 0], weights=self.given_weights) * self.is_regression
        return metric_named(self.metric).about(Target((), self.positive, float(centre)))

    def _as_fit(self, predicted: Outcomes) -> Predictions:
        return Predictions(predicted[None], self.gold, 0, given_weights=self.given_weights)


def read_samples(
    reader: Reader, study: str, metric: str, *, holdout: bool = False
) -> dict[str, Sample]:
    """By `data_id`."""
    rows = scored_instances(reader, study, holdout)
    groups = [numbers(row["units"]) for row in rows]
    next_unit = max((each.max() for each in groups), default=0) + 1
    samples = {}
    for row, units in zip(rows, groups, strict=True):
        order = numbers(row["positions"]).argsort()
        weights = _floats(row["weights"])[order] if row["weights"] else None
        units = np.where(units[order] < 0, next_unit + np.arange(len(units)), units[order])
        next_unit += len(units)
        samples[row["data_id"]] = Sample(
            _gold(row)[order], units, metric, weights, row["positive"] or 0
        )
    return samples


def _gold(row: Row) -> Outcomes:
    if row["targets"]:
        return _floats(row["targets"])[:, None]
    counts = numbers(row["counts"])
    gold = np.full((len(counts), counts.max()), -1, dtype=np.int16)
    gold[np.arange(counts.max()) < counts[:, None]] = numbers(row["codes"])
    return gold


def read_predictions(row: Row) -> Outcomes:
    if row["numbers"]:
        return np.array(row["numbers"], dtype=np.float64)
    return np.fromstring(row["predicted"], dtype=np.int16, sep=",")


def _floats(text: str) -> Floats:
    return np.fromstring(text, dtype=np.float64, sep=",")


def numbers(text: str) -> NDArray[np.intp]:
    """From numbers with commas between them."""
    return np.fromstring(text, dtype=np.intp, sep=",")

"""A dataset's scored instances as a sample: what each weighs, and which are independent."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats
from prepablate_engine.metrics import metric_named
from prepablate_engine.metrics.base import LabelCodes, Predictions, Units, spread_of
from prepablate_store.reader import Reader, Row
from prepablate_store.reads.evidence import scored_instances


@dataclass(frozen=True)
class Sample:
    gold: LabelCodes
    """(instances, most labels of one instance), padded with -1."""
    units: Units
    """Equal for the instances of one group, in whichever dataset of the study."""
    metric: str

    def __len__(self) -> int:
        return len(self.units)

    @property
    def tested_metric(self) -> str:
        """A paired test needs a metric that is a weighted sum of hits, which F1 and AUC are not."""
        return self.metric if metric_named(self.metric).sums_hits else "balanced_accuracy"

    @cached_property
    def weights(self) -> Floats:
        """What each hit adds to the tested metric."""
        return metric_named(self.tested_metric).weights(self.gold[:, 0])

    @property
    def effective_size(self) -> float:
        """As many independent instances of equal weight would say as much, at the least."""
        return spread_of(self.weights, self.units) ** -2

    def hits(self, predicted: LabelCodes) -> NDArray[np.bool_]:
        return self._as_fit(predicted).hits[0]

    def merits(self, predicted: LabelCodes) -> Floats:
        """How well a fit does on each instance. Their sum by `weights` is the tested metric."""
        return self.hits(predicted).astype(float)

    def merits_of_no_set(self) -> Floats:
        """Those of always predicting the most frequent training label, which is the first."""
        return self.merits(np.zeros(len(self), dtype=np.int16))

    def score(self, predicted: LabelCodes) -> float:
        """For a metric that needs no decision values."""
        metric, labels = metric_named(self.metric), int(max(predicted.max(), self.gold.max())) + 1
        return float(metric.score(metric.tally(Predictions(predicted[None], self.gold, labels)))[0])

    def take(self, rows: NDArray[np.intp]) -> Self:
        return replace(self, gold=self.gold[rows], units=self.units[rows])

    def standard_error(self, predicted: LabelCodes, score: float) -> float:
        return metric_named(self.metric).standard_error(self._as_fit(predicted), score, self.units)

    def difference_error(self, one: LabelCodes, other: LabelCodes) -> float:
        """The standard error of the paired difference between two fits, in the tested metric."""
        gains = self.merits(one) - self.merits(other)
        return spread_of(self.weights * (gains - self.weights @ gains), self.units)

    def _as_fit(self, predicted: LabelCodes) -> Predictions:
        return Predictions(predicted[None], self.gold, label_count=0)


def read_samples(
    reader: Reader, study: str, metric: str, *, holdout: bool = False
) -> dict[str, Sample]:
    """By `data_id`."""
    rows = scored_instances(reader, study, holdout)
    groups = [numbers(row["units"]) for row in rows]
    next_unit = max((each.max() for each in groups), default=0) + 1
    samples = {}
    for row, units in zip(rows, groups, strict=True):
        counts, order = numbers(row["counts"]), numbers(row["positions"]).argsort()
        gold = np.full((len(counts), counts.max()), -1, dtype=np.int16)
        gold[np.arange(counts.max()) < counts[:, None]] = numbers(row["codes"])
        units = np.where(units[order] < 0, next_unit + np.arange(len(units)), units[order])
        next_unit += len(units)
        samples[row["data_id"]] = Sample(gold[order], units, metric)
    return samples


def read_predictions(row: Row) -> LabelCodes:
    return np.fromstring(row["predicted"], dtype=np.int16, sep=",")


def numbers(text: str) -> NDArray[np.intp]:
    """From numbers with commas between them."""
    return np.fromstring(text, dtype=np.intp, sep=",")

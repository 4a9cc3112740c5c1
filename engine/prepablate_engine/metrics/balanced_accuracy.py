"""The mean of the labels' recalls."""

import numpy as np

from prepablate_engine.arrays import Floats
from prepablate_engine.metrics.base import (
    Metric,
    Predictions,
    Units,
    mean_of_defined,
    ratio,
    spread_of,
)


class BalancedAccuracy(Metric):
    title = "balanced accuracy"
    sums_hits = True

    def tally(self, predictions: Predictions) -> Floats:
        return predictions.counts_by_label()

    def score(self, tally: Floats) -> Floats:
        hits, instances, _ = np.split(tally, 3, axis=1)
        return mean_of_defined(ratio(hits, instances))

    def standard_error(self, predictions: Predictions, score: float, units: Units) -> float:
        truth, hits = predictions.truth, predictions.hits[0]
        recalls = np.bincount(truth, hits)[truth] / np.bincount(truth)[truth]
        return spread_of(self.weights(truth) * (hits - recalls), units)


METRIC = BalancedAccuracy()

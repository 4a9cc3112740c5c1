"""The mean of the labels' recalls."""

import numpy as np

from prepablate_engine.arrays import Floats
from prepablate_engine.metrics.base import Metric, Predictions, mean_of_defined, ratio


class BalancedAccuracy(Metric):
    title = "balanced accuracy"
    sums_merits = True

    def tally(self, predictions: Predictions) -> Floats:
        return predictions.counts_by_label()

    def score(self, tally: Floats) -> Floats:
        hits, instances, _ = np.split(tally, 3, axis=1)
        return mean_of_defined(ratio(hits, instances))

    def influence(self, predictions: Predictions) -> Floats:
        truth, hits, weights = predictions.truth, predictions.hits[0], predictions.weights
        recalls = np.bincount(truth, hits * weights)[truth] / np.bincount(truth, weights)[truth]
        return self.weights(truth, weights) * (hits - recalls)


METRIC = BalancedAccuracy()

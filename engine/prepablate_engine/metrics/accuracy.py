"""The share of instances that are predicted correctly."""

import numpy as np

from prepablate_engine.arrays import Floats
from prepablate_engine.metrics.base import Metric, Predictions, Units, ratio, spread_of


class Accuracy(Metric):
    title = "accuracy"
    weighs_labels_alike = False
    sums_hits = True

    def tally(self, predictions: Predictions) -> Floats:
        correct = predictions.hits.sum(axis=1, dtype=np.float64)
        return np.column_stack([correct, np.full_like(correct, len(predictions.gold))])

    def score(self, tally: Floats) -> Floats:
        return ratio(tally[:, 0], tally[:, 1])

    def standard_error(self, predictions: Predictions, score: float, units: Units) -> float:
        return spread_of((predictions.hits[0] - score) / len(predictions.gold), units)


METRIC = Accuracy()

"""The share of a numeric target's variance that the predictions explain."""

import math

import numpy as np

from prepablate_engine.arrays import Floats
from prepablate_engine.metrics.base import Metric, Predictions, ratio

# A variance that is this small beside the sum of squares is rounding, and the target is constant.
ROUNDING = 1e-14


class RSquared(Metric):
    title = "R²"
    task = "regression"
    worst = -math.inf
    weighs_labels_alike = False
    sums_merits = True

    def tally(self, predictions: Predictions) -> Floats:
        """The squared errors, then the instances, their targets and their squared targets."""
        weights, targets = predictions.weights, predictions.truth - self.target.centre
        sums = predictions.errors**2 @ weights, *(targets**power @ weights for power in range(3))
        return np.column_stack(np.broadcast_arrays(*sums))

    def score(self, tally: Floats) -> Floats:
        unexplained, instances, targets, squares = tally.T
        total = squares - targets * ratio(targets, instances)
        return 1 - ratio(unexplained, total * (total > ROUNDING * squares))

    def merits(self, predictions: Predictions) -> Floats:
        return -(predictions.errors**2) / _deviations(predictions)[1]

    def influence(self, predictions: Predictions) -> Floats:
        weights = predictions.weights / predictions.weights.sum()
        [merits] = self.merits(predictions)
        squares, variance = _deviations(predictions)
        return weights * (merits - (weights @ merits) * squares / variance)


def _deviations(predictions: Predictions) -> tuple[Floats, float]:
    """Each target's squared distance from the mean, and their mean, which is never 0."""
    truth, weights = predictions.truth, predictions.weights
    squares = (truth - np.average(truth, weights=weights)) ** 2
    return squares, float(np.average(squares, weights=weights)) or 1.0


METRIC = RSquared()

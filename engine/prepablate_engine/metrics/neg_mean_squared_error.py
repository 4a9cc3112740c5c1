"""The mean squared error, negated so that higher is better."""

from prepablate_engine.arrays import Floats
from prepablate_engine.metrics.base import MeanError, Predictions


class SquaredError(MeanError):
    title = "negated mean squared error"

    def merits(self, predictions: Predictions) -> Floats:
        return -(predictions.errors**2)


METRIC = SquaredError()

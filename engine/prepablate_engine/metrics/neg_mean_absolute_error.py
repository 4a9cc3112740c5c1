"""The mean absolute error, negated so that higher is better."""

from prepablate_engine.arrays import Floats
from prepablate_engine.metrics.base import MeanError, Predictions


class AbsoluteError(MeanError):
    title = "negated mean absolute error"

    def merits(self, predictions: Predictions) -> Floats:
        return -abs(predictions.errors)


METRIC = AbsoluteError()

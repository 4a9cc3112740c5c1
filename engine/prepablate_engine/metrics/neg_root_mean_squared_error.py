"""The root of the mean squared error, negated so that higher is better."""

import numpy as np

from prepablate_engine.arrays import Floats
from prepablate_engine.metrics.base import Predictions
from prepablate_engine.metrics.neg_mean_squared_error import SquaredError


class RootSquaredError(SquaredError):
    title = "negated root mean squared error"
    sums_merits = False

    def score(self, tally: Floats) -> Floats:
        return -np.sqrt(-super().score(tally))

    def influence(self, predictions: Predictions) -> Floats:
        [score] = self.score(self.tally(predictions))
        return super().influence(predictions) / (-2 * score or 1)


METRIC = RootSquaredError()

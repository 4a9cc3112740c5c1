"""The mean logarithm of the probability that a fit gives to the true label."""

import math

import numpy as np

from prepablate_engine.arrays import Floats
from prepablate_engine.metrics.base import Predictions, Ratio

# As in scikit-learn, so that one sure mistake costs much and not everything.
LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


class LogLoss(Ratio):
    title = "negated log loss"
    best, worst = 0.0, -math.inf
    needs_probabilities = True
    has_influence = False

    def merits(self, predictions: Predictions) -> Floats:
        assert predictions.probabilities is not None and predictions.value_labels is not None
        is_true = (predictions.value_labels[:, None, None] == predictions.gold).any(axis=2)
        chances = np.einsum("fli,li->fi", predictions.probabilities, is_true)
        return np.log(chances.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))


METRIC = LogLoss()

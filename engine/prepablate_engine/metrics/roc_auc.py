"""The area under the ROC curve, one label against the rest.

Folds are averaged and not pooled, because their models' values are on different scales.
"""

import numpy as np

from prepablate_engine.arrays import Floats
from prepablate_engine.metrics.base import Metric, Predictions, Units, ratio


class RocAuc(Metric):
    title = "ROC AUC"
    needs_values = needs_ranks = True
    has_influence = False

    def tally(self, predictions: Predictions) -> Floats:
        """The fold's mean area, and 1; or zeros if it has none."""
        assert predictions.values is not None and predictions.value_labels is not None
        areas = []
        for position, label in enumerate(predictions.value_labels):
            positive = (predictions.gold == label).any(axis=1)
            if positive.any() and not positive.all():
                sides = predictions.weights * positive, predictions.weights * ~positive
                areas.append([_area(own, *sides) for own in predictions.values[:, position]])
        tally = np.zeros((len(predictions.predicted), 2))
        if areas:
            tally[:, 0], tally[:, 1] = np.mean(areas, axis=0), 1
        return tally

    def score(self, tally: Floats) -> Floats:
        return ratio(tally[:, 0], tally[:, 1])

    def standard_error(self, predictions: Predictions, score: float, units: Units) -> float:
        """Hanley and McNeil's, averaged over labels. It needs no decision values."""
        counts = np.bincount(predictions.truth)
        positives = counts[counts > 0]
        negatives = np.maximum(counts.sum() - positives, 1)
        variances = (
            score * (1 - score)
            + (positives - 1) * (score / (2 - score) - score**2)
            + (negatives - 1) * (2 * score**2 / (1 + score) - score**2)
        ) / (positives * negatives)
        return float(np.sqrt(np.maximum(variances, 0)).mean())


def _area(values: Floats, as_positive: Floats, as_negative: Floats) -> float:
    """Each instance has its weight on its own side, and 0 on the other. A tie is half a win."""
    level = np.unique(values, return_inverse=True)[1]
    positives, negatives = np.bincount(level, as_positive), np.bincount(level, as_negative)
    wins = positives @ (negatives.cumsum() - negatives / 2)
    return float(wins / (positives.sum() * negatives.sum()))


METRIC = RocAuc()

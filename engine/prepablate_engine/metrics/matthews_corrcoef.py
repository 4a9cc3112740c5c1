"""Matthews' correlation between the predicted labels and the true ones, of any number."""

from dataclasses import replace

import numpy as np

from prepablate_engine.arrays import Floats
from prepablate_engine.metrics.base import Metric, Predictions, ratio


class Matthews(Metric):
    title = "Matthews correlation"
    worst = -1.0

    def tally(self, predictions: Predictions) -> Floats:
        return predictions.counts_by_label()

    def score(self, tally: Floats) -> Floats:
        """Like scikit-learn's, it is 0 where only one label is true or predicted."""
        hits, true, predicted = np.split(tally, 3, axis=1)
        covariance = hits.sum(axis=1) * true.sum(axis=1) - (true * predicted).sum(axis=1)
        return np.nan_to_num(ratio(covariance, np.sqrt(_unlike(true) * _unlike(predicted))))

    def influence(self, predictions: Predictions) -> Floats:
        truth, [guess], [hit] = predictions.truth, predictions.credited, predictions.hits
        tally = self.tally(replace(predictions, label_count=max(truth.max(), guess.max()) + 1))
        hits, true, predicted = np.split(tally[0], 3)
        total, of_true, of_predicted = true.sum(), _unlike(true), _unlike(predicted)
        if not of_true * of_predicted:
            return np.zeros(len(truth))
        on_covariance = hit * total + hits.sum() - predicted[truth] - true[guess]
        on_spread = (total - true[truth]) / of_true + (total - predicted[guess]) / of_predicted
        slope = on_covariance / np.sqrt(of_true * of_predicted) - self.score(tally) * on_spread
        return predictions.weights * slope


def _unlike(counts: Floats) -> Floats:
    """The ordered pairs of instances whose labels differ. Labels are along the last axis."""
    return (counts * (counts.sum(axis=-1, keepdims=True) - counts)).sum(axis=-1)


METRIC = Matthews()

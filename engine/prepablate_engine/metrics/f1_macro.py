"""The mean of the labels' F1 scores."""

import numpy as np

from prepablate_engine.arrays import Floats
from prepablate_engine.metrics.base import Metric, Predictions, mean_of_defined, ratio


class MacroF1(Metric):
    title = "macro F1"

    def tally(self, predictions: Predictions) -> Floats:
        return predictions.counts_by_label()

    def score(self, tally: Floats) -> Floats:
        hits, instances, predicted = np.split(tally, 3, axis=1)
        return mean_of_defined(ratio(2 * hits, instances + predicted))

    def influence(self, predictions: Predictions) -> Floats:
        truth, hits, weights = predictions.truth, predictions.hits[0], predictions.weights
        predicted = predictions.credited[0]
        mentions = np.bincount(np.concatenate([truth, predicted]), np.tile(weights, 2))
        f1 = 2 * np.bincount(truth, hits * weights, len(mentions)) / np.where(mentions, mentions, 1)
        on_labels = (2 * hits - f1[truth]) / mentions[truth] - f1[predicted] / mentions[predicted]
        return weights * on_labels / np.count_nonzero(mentions)


METRIC = MacroF1()

"""The mean of the labels' F1 scores."""

import numpy as np

from prepablate_engine.arrays import Floats
from prepablate_engine.metrics.base import (
    Metric,
    Predictions,
    Units,
    mean_of_defined,
    ratio,
    spread_of,
)


class MacroF1(Metric):
    title = "macro F1"

    def tally(self, predictions: Predictions) -> Floats:
        return predictions.counts_by_label()

    def score(self, tally: Floats) -> Floats:
        hits, instances, predicted = np.split(tally, 3, axis=1)
        return mean_of_defined(ratio(2 * hits, instances + predicted))

    def standard_error(self, predictions: Predictions, score: float, units: Units) -> float:
        truth, hits = predictions.truth, predictions.hits[0]
        predicted = np.where(hits, truth, predictions.predicted[0])
        mentions = np.bincount(np.concatenate([truth, predicted]))
        f1 = 2 * np.bincount(truth, hits, len(mentions)) / np.maximum(mentions, 1)
        on_labels = (2 * hits - f1[truth]) / mentions[truth] - f1[predicted] / mentions[predicted]
        return spread_of(on_labels / np.count_nonzero(mentions), units)


METRIC = MacroF1()

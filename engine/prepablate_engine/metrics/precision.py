"""The share of the predictions of the positive label that are right."""

from typing import Any

from numpy.typing import NDArray

from prepablate_engine.metrics.base import OfPositives, Predictions


class Precision(OfPositives):
    title = "precision"
    # Weighting a rare label up buys recall at the cost of precision.
    weighs_labels_alike = False

    def terms(self, predictions: Predictions) -> tuple[NDArray[Any], NDArray[Any]]:
        found, wanted = self.found_and_wanted(predictions)
        return found & wanted, found


METRIC = Precision()

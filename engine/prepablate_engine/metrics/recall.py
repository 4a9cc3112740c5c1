"""The share of the positive label's instances that are found."""

from typing import Any

from numpy.typing import NDArray

from prepablate_engine.metrics.base import OfPositives, Predictions


class Recall(OfPositives):
    title = "recall"

    def terms(self, predictions: Predictions) -> tuple[NDArray[Any], NDArray[Any]]:
        found, wanted = self.found_and_wanted(predictions)
        return found & wanted, wanted


METRIC = Recall()

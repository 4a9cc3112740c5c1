"""The harmonic mean of the positive label's precision and recall."""

from typing import Any

from numpy.typing import NDArray

from prepablate_engine.metrics.base import OfPositives, Predictions


class F1(OfPositives):
    title = "F1"

    def terms(self, predictions: Predictions) -> tuple[NDArray[Any], NDArray[Any]]:
        found, wanted = self.found_and_wanted(predictions)
        return 2.0 * (found & wanted), 1.0 * found + wanted


METRIC = F1()

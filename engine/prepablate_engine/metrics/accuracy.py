"""The share of instances that are predicted correctly."""

from prepablate_engine.metrics.base import Ratio


class Accuracy(Ratio):
    title = "accuracy"
    sums_merits = True


METRIC = Accuracy()

"""From predictions to scores.

A metric is a tally that can be summed over folds, and a score computed from that sum.
Everything here takes many fits at once, along the first axis.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

# Twice the solver's error.
VALUE_TIE = 2e-8

Floats = NDArray[np.float64]
LabelCodes = NDArray[np.int16]


@dataclass(frozen=True)
class Guesses:
    """What some fits made of one fold's test instances. Labels are the dataset's numbers."""

    predicted: LabelCodes
    """(fits, instances)"""
    gold: LabelCodes
    """(instances, most labels of one instance)"""
    label_count: int
    values: Floats | None
    """(fits, labels of the fold, instances), if the metric needs them."""
    value_labels: NDArray[np.intp]

    @cached_property
    def hits(self) -> NDArray[np.bool_]:
        return np.logical_or.reduce([self.predicted == gold for gold in self.gold.T])


@dataclass(frozen=True)
class Metric:
    tally: Callable[[Guesses], Floats]
    score: Callable[[Floats], Floats]
    """NaN where the metric is undefined."""
    needs_values: bool = False


def _correct_and_total(guesses: Guesses) -> Floats:
    correct = guesses.hits.sum(axis=1, dtype=np.float64)
    return np.column_stack([correct, np.full_like(correct, len(guesses.gold))])


def _ratio(tally: Floats) -> Floats:
    return _divide(tally[:, 0], tally[:, 1])


def _label_counts(guesses: Guesses) -> Floats:
    """For each label: its hits, then its instances, then how often it was predicted.

    An instance belongs to its first label, and predicting any of its labels counts as that one.
    """
    truth = guesses.gold[:, 0]
    count = guesses.label_count
    instances = np.bincount(truth, minlength=count)
    rows = [
        [
            np.bincount(truth[hits], minlength=count),
            instances,
            np.bincount(np.where(hits, truth, predicted), minlength=count),
        ]
        for predicted, hits in zip(guesses.predicted, guesses.hits, strict=True)
    ]
    return np.array(rows, dtype=np.float64).reshape(len(rows), -1)


def _balanced_accuracy(tally: Floats) -> Floats:
    hits, instances, _ = np.split(tally, 3, axis=1)
    return np.nanmean(_divide(hits, instances), axis=1)


def _f1_macro(tally: Floats) -> Floats:
    hits, instances, predictions = np.split(tally, 3, axis=1)
    return np.nanmean(_divide(2 * hits, instances + predictions), axis=1)


def _fold_auc(guesses: Guesses) -> Floats:
    """The fold's mean one-vs-rest area under the ROC curve, and 1; zeros if it has none.

    Folds are averaged and not pooled, because their models' values are on different scales.
    """
    from scipy.stats import rankdata

    assert guesses.values is not None
    areas = []
    for position, label in enumerate(guesses.value_labels):
        positive = (guesses.gold == label).any(axis=1)
        positives, negatives = positive.sum(), (~positive).sum()
        if positives and negatives:
            ranks = rankdata(_snap_ties(guesses.values[:, position]), axis=1)
            wins = ranks[:, positive].sum(axis=1) - positives * (positives + 1) / 2
            areas.append(wins / (positives * negatives))
    tally = np.zeros((len(guesses.predicted), 2))
    if areas:
        tally[:, 0], tally[:, 1] = np.mean(areas, axis=0), 1
    return tally


def _snap_ties(values: Floats) -> Floats:
    """Order-preserving codes that are equal for values within the solver's error of each other."""
    order = values.argsort(axis=1)
    ascending = np.take_along_axis(values, order, axis=1)
    steps = np.diff(ascending, axis=1, prepend=-np.inf) > VALUE_TIE
    codes = np.empty_like(values)
    np.put_along_axis(codes, order, steps.cumsum(axis=1), axis=1)
    return codes


def _divide(numerator: Floats, denominator: Floats) -> Floats:
    undefined = np.full_like(numerator, np.nan)
    return np.divide(numerator, denominator, out=undefined, where=denominator > 0)


METRICS = {
    "accuracy": Metric(_correct_and_total, _ratio),
    "balanced_accuracy": Metric(_label_counts, _balanced_accuracy),
    "f1_macro": Metric(_label_counts, _f1_macro),
    "roc_auc": Metric(_fold_auc, _ratio, needs_values=True),
}

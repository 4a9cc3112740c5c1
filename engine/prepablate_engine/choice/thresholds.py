"""How unlikely a preposition must be before it is flagged."""

import numpy as np

from prepablate_engine.arrays import Indices
from prepablate_engine.choice.linear import Floats

ERROR_RATE = 0.1
"""The share of wrong prepositions for which precision is stated."""
PRECISION = 0.9
STRICT_PRECISION = 0.95
"""The aim for a parser's output. A parser bends its parse to fit errors, and so hides half."""


def flag_precision(recall: Floats | float, false_alarms: Floats | float) -> Floats:
    """The share of flags that are errors, from the shares of wrong and right words flagged."""
    caught = ERROR_RATE * np.asarray(recall)
    return caught / (caught + (1 - ERROR_RATE) * false_alarms)


def choose_threshold(probabilities: Floats, written: Indices, precision: float) -> float:
    """The highest threshold that keeps to `precision`, or 0. All unwritten words are errors."""
    is_written = np.arange(probabilities.shape[1]) == written[:, None]
    right, wrong = np.sort(probabilities[is_written]), np.sort(probabilities[~is_written])
    # One more false alarm than was seen, or a small corpus would promise what it cannot show.
    false_alarms = np.arange(1, len(right) + 1) / len(right)
    recall = np.searchsorted(wrong, right) / len(wrong)
    return float(right[flag_precision(recall, false_alarms) >= precision].max(initial=0))

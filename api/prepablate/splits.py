"""From scikit-learn's splitters and lists of splits to the engine's folds."""

from collections.abc import Iterable
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from prepablate.data import Part
from prepablate_engine.arrays import Indices
from prepablate_engine.data.own_folds import RowSplit
from prepablate_engine.files.limits import MAX_FOLDS
from prepablate_store.errors import SettingError


def is_own_folds(cv: Any) -> bool:
    """Whether `cv` is more than a number of folds, or the name of a column."""
    return not (cv is None or isinstance(cv, Real | str))


def own_splits(cv: Any, training: Part, used: Indices) -> list[RowSplit]:
    """The splits, as places in `used`: the rows that were not left out, as for having no label."""
    count = training.features.shape[0]
    place = np.full(count, -1)
    place[used[used < count]] = np.flatnonzero(used < count)
    splits = []
    for number, pair in enumerate(_pairs(cv, training)):
        train, test = (place[_positions(rows, count, number)] for rows in pair)
        train, test = train[train >= 0], np.sort(test[test >= 0])
        if not (len(train) and len(test)):
            raise SettingError("cv", f"split {number} has no row to train on, or none to score")
        if both := len(np.intersect1d(train, test)):
            raise SettingError("cv", f"split {number} trains on {both:,} of its test rows: a leak")
        # Some learners depend on the order of the training rows, so it stays as it was given.
        splits.append((train, test))
    return splits


def _pairs(cv: Any, training: Part) -> list[tuple[Any, Any]]:
    if not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise SettingError("cv", "give a number, a splitter, or a list of (train, test) positions")
    try:
        if hasattr(cv, "split"):
            cv = cv.split(training.features, training.labels, training.groups)
        pairs = [(train, test) for train, test in islice(cv, MAX_FOLDS + 1)]
    except (ValueError, TypeError) as error:
        raise SettingError("cv", f"it gives no (train, test) pairs: {error}") from error
    if not pairs:
        raise SettingError("cv", "it gives no split. A generator can be used once, so give a list")
    if len(pairs) > MAX_FOLDS:
        raise SettingError("cv", f"it gives more than {MAX_FOLDS:,} splits, which is the limit")
    return pairs


def _positions(given: Any, count: int, number: int) -> Indices:
    rows = np.asarray(given)
    if rows.dtype == bool and rows.shape == (count,):
        return np.flatnonzero(rows)
    are_positions = rows.dtype.kind in "iu" and ((rows >= -count) & (rows < count)).all()
    if rows.ndim != 1 or (len(rows) and not are_positions):
        cause = f"split {number} must hold positions among the {count:,} rows of X, from 0"
        raise SettingError("cv", cause)
    return rows.astype(np.intp)

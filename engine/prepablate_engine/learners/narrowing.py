"""Rewriting a classifier's `ColumnTransformer`s to do without the columns that a fit leaves out."""

from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline

from prepablate_engine.data.containers import column_labels
from prepablate_engine.learners.column_settings import Part, parts


class Narrowing:
    """Of the columns of `table`, only those at the places in `kept` are left."""

    def __init__(self, table: Any, kept: list[int]) -> None:
        self._names = column_labels(table) or []
        self._width = table.shape[1]
        self._new_place = {old: new for new, old in enumerate(kept)}
        self._gone = {name for at, name in enumerate(self._names) if at not in self._new_place}

    def apply(self, classifier: Any) -> None:
        for part in list(parts(Part(classifier))):
            if part.gets_input and isinstance(part.estimator, ColumnTransformer):
                part.estimator.transformers = [
                    (name, transformer, self._narrowed(columns))
                    for name, transformer, columns in part.estimator.transformers
                ]

    def _by_name(self, columns: Any) -> Any:
        if isinstance(columns, str):
            return [] if columns in self._gone else columns
        if np.iterable(columns) and all(isinstance(name, str) for name in columns):
            return [name for name in columns if name not in self._gone]
        return columns

    def _narrowed(self, columns: Any) -> Any:
        if isinstance(columns, slice) and str in (type(columns.start), type(columns.stop)):
            start = self._names.index(columns.start) if columns.start else None
            stop = self._names.index(columns.stop) + 1 if columns.stop else None
            columns = slice(start, stop)
        if not isinstance(columns, slice) and np.asarray(columns).dtype.kind not in "biu":
            return self._by_name(columns)
        places = np.arange(self._width)[columns]
        if places.ndim == 0:
            return self._new_place.get(int(places), [])
        return [self._new_place[place] for place in places.tolist() if place in self._new_place]


def reads_any(classifier: Any, train: Any) -> bool:
    """Whether a column of `train` gets past the classifier's first `ColumnTransformer`s."""
    names = column_labels(train) or []
    for part in parts(Part(classifier)):
        step = part.estimator
        only_hands_on = isinstance(step, Pipeline | FeatureUnion) or any(
            inner.gets_input for inner in list(parts(part))[1:]
        )
        if not part.gets_input or only_hands_on:
            continue
        if not isinstance(step, ColumnTransformer):
            return True
        dropped: set[Any] = set()
        for _, transformer, columns in step.transformers:
            chosen = np.atleast_1d(columns(train) if callable(columns) else columns).tolist()
            if chosen and transformer != "drop":
                return True
            dropped.update(names.index(each) if each in names else each for each in chosen)
        if step.remainder != "drop" and len(dropped) < train.shape[1]:
            return True
    return False

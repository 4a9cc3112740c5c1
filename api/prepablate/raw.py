"""Pipelines that prepare their own columns, and so get the user's data as it was given."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline

from prepablate import containers
from prepablate_engine.learners.base import Indices, Masks, Problem
from prepablate_engine.learners.estimator import Columns, Estimator, Trial


def holds_pipeline(estimator: Any) -> bool:
    return any(isinstance(part, Pipeline) for part in _parts(estimator))


def _parts(estimator: Any) -> list[Any]:
    nested = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    return [estimator, *nested]


@dataclass(frozen=True, kw_only=True)
class RawEstimator(Estimator):
    features: Any = field(repr=False)
    """The user's own frame or array, with a row for each of the dataset's."""
    places: Indices
    """Where in `features` each of the dataset's columns is."""

    def columns(self, problem: Problem, classifier: Any) -> Columns:
        return RawColumns(self, problem)


class RawColumns:
    def __init__(self, learner: RawEstimator, problem: Problem) -> None:
        self._places = learner.places
        self._train = containers.take_rows(learner.features, problem.train)
        self._test = containers.take_rows(learner.features, problem.test)

    def trial(self, classifier: Any, used: Masks) -> Trial | None:
        kept = self._places[used].tolist()
        train = containers.take_columns(self._train, kept)
        narrowing = Narrowing(containers.column_labels(self._train), self._train.shape[1], kept)
        narrowing.apply(classifier)
        if not _reads_any(classifier, train):
            return None
        return Trial(classifier, train, containers.take_columns(self._test, kept))


class Narrowing:
    """Makes a classifier's `ColumnTransformer`s do without the columns that a fit leaves out."""

    def __init__(self, names: list[Any] | None, width: int, kept: list[int]) -> None:
        self._names = names or []
        self._width = width
        self._new_place = {old: new for new, old in enumerate(kept)}
        self._gone = {name for at, name in enumerate(self._names) if at not in self._new_place}

    def apply(self, classifier: Any) -> None:
        first = list(_first_steps(classifier))
        for part in _parts(classifier):
            if isinstance(part, ColumnTransformer):
                # Further on, a position is no longer that of one of the user's columns.
                narrow = self._of_input if part in first else self._by_name
                part.transformers = [
                    (name, transformer, narrow(columns))
                    for name, transformer, columns in part.transformers
                ]

    def _by_name(self, columns: Any) -> Any:
        if isinstance(columns, str):
            return [] if columns in self._gone else columns
        if np.iterable(columns) and all(isinstance(name, str) for name in columns):
            return [name for name in columns if name not in self._gone]
        return columns

    def _of_input(self, columns: Any) -> Any:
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


def _first_steps(estimator: Any) -> Iterator[Any]:
    """The innermost parts of `estimator` that get its input."""
    if isinstance(estimator, Pipeline):
        inner = [step for _, step in estimator.steps if step not in (None, "passthrough")][:1]
    elif isinstance(estimator, FeatureUnion):
        inner = [step for _, step in estimator.transformer_list]
    elif getattr(estimator, "estimator", None) is not None:
        inner = [estimator.estimator]
    else:
        inner = [step for _, step in getattr(estimator, "estimators", ())]
    if not inner:
        yield estimator
    for step in inner:
        yield from _first_steps(step)


def _reads_any(classifier: Any, train: Any) -> bool:
    """A fit on columns that the pipeline drops has nothing to learn from."""
    names = containers.column_labels(train) or []
    for step in _first_steps(classifier):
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

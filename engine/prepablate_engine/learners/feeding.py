"""The form in which a classifier gets a fold's columns: encoded by us, or as the user gave them."""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.pipeline import Pipeline

from prepablate_engine.arrays import Indices, Masks
from prepablate_engine.data import containers
from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.encoding import Encoded, encode_frame
from prepablate_engine.files.limits import MAX_DENSE_BYTES
from prepablate_engine.files.names import suggestion
from prepablate_engine.learners import boosters
from prepablate_engine.learners.base import Donors, Problem
from prepablate_engine.learners.column_settings import ColumnSettings
from prepablate_engine.learners.feeds import EncodedFeed, GivenFeed, with_short_indices
from prepablate_engine.learners.narrowing import Narrowing, reads_any
from prepablate_store.errors import SettingError

TrainAndTest = tuple[Any, Any]


def accepts(estimator: Any, tag: str) -> bool:
    """Whether `estimator` has one of scikit-learn's input tags, such as `allow_nan`."""
    has_tags = hasattr(estimator, "__sklearn_tags__")
    return has_tags and getattr(estimator.__sklearn_tags__().input_tags, tag)


@dataclass(frozen=True)
class Feeding:
    """How one classifier is to get one dataset."""

    given: Any = field(repr=False)
    """The user's own frame or array, with a row for each of the dataset's. `None` to encode."""
    in_place: bool
    """Whether a column that a fit leaves out is blanked, and not taken away."""
    layout: Indices
    """For each of the user's columns, its place in the dataset, or -1 if no fit uses it."""

    @classmethod
    def of(cls, dataset: Dataset, settings: ColumnSettings, given: Any) -> Self:
        if given is not None:
            _check_columns(given, settings)
        names = dataset.given_columns
        place_of = {name: place for place, name in enumerate(dataset.columns)} if names else {}
        layout = np.array([place_of.get(name, -1) for name in names], dtype=np.intp)
        return cls(given, settings.needs_places, layout)

    @property
    def identity(self) -> list[Any]:
        """What a classifier can tell from it, besides the dataset's values."""
        if self.given is None:
            return ["in place", self.layout.tolist()] if self.in_place else []
        names = containers.column_labels(self.given)
        types = list(map(repr, self.given.dtypes if names else [self.given.dtype]))
        return [containers.kind_of(self.given), names, types, self.in_place, self.layout.tolist()]

    def open(self, problem: Problem, classifier: Any) -> "EncodedColumns | GivenColumns":
        if self.given is None:
            return EncodedColumns(problem, self, classifier)
        return GivenColumns(problem, self)


class EncodedColumns:
    """Floats: sparse where the data is, unless the classifier says that it takes no such input."""

    def __init__(self, problem: Problem, feeding: Feeding, classifier: Any) -> None:
        self._takes_sparse = accepts(classifier, "sparse")
        self._in_place = feeding.in_place
        if not isinstance(table := problem.values, pl.DataFrame):
            encoded = problem.encode()
        else:
            standardise = not accepts(classifier, "positive_only")
            encode = partial(
                encode_frame, table, problem.train, problem.test, standardise=standardise
            )
            encoded = encode(keep_gaps=accepts(classifier, "allow_nan"))
            if _has_sparse_gaps(encoded.train, encoded.test):
                # Trees take NaN only in a dense array.
                if _fits_densely(encoded.train, encoded.test):
                    self._takes_sparse = False
                else:
                    encoded = encode(keep_gaps=False)
        self._encoded = _laid_out(encoded, feeding.layout) if self._in_place else encoded

    def feed(self, used: Masks) -> EncodedFeed:
        """What `cut` does to the test instances, for rows that are yet to come."""
        encoded, encoding = self._encoded, self._encoded.encoding
        if encoding:
            encoding = replace(encoding, rules=list(compress(encoding.rules, used)))
        kept = np.flatnonzero(_are_used(encoded.source, used))
        places = kept[encoded.source[kept].argsort(kind="stable")] if self._in_place else None
        width = len(encoded.source) if self._in_place else len(kept)
        cells = width * (encoded.train.shape[0] + encoded.test.shape[0])
        dense = not self._takes_sparse and 8 * cells <= MAX_DENSE_BYTES
        return EncodedFeed(encoding, places, width, dense)

    def shuffled(self, columns: Masks, donors: Donors) -> Self:
        """A copy in which these of the dataset's columns have the values of other rows."""
        encoded, other = self._encoded, copy(self)
        places = np.flatnonzero(_are_used(encoded.source, columns)).tolist()
        train = containers.with_donors(encoded.train, places, donors.train)
        test = containers.with_donors(encoded.test, places, donors.test)
        other._encoded = Encoded(train, test, encoded.source)
        return other

    def cut(self, classifier: Any, used: Masks) -> TrainAndTest | None:
        """`used` marks columns of the dataset. `None` if they leave nothing to learn from."""
        train, test = self._encoded.train, self._encoded.test
        boosters.set_up(classifier, train)
        kept = _are_used(self._encoded.source, used)
        if not self._in_place:
            train, test = train[:, np.flatnonzero(kept)], test[:, np.flatnonzero(kept)]
        elif isinstance(train, csr_array):
            gone = np.flatnonzero(~kept).tolist()
            train, test = (containers.blanked(part, gone, train) for part in (train, test))
        else:
            train, test = np.where(kept, train, 0), np.where(kept, test, 0)
        if not isinstance(train, csr_array):
            return (train, test) if train.any() else None
        if not train.nnz:
            return None
        train, test = with_short_indices(train), with_short_indices(test)
        # Past the limit, the classifier may yet cope, and if not it says so.
        if self._takes_sparse or not _fits_densely(train, test):
            return train, test
        return train.toarray(), test.toarray()


def _are_used(places: Indices, used: Masks) -> Masks:
    return used[places] & (places >= 0)


def _laid_out(encoded: Encoded, layout: Indices) -> Encoded:
    """With each of the user's columns at its own position, and further indicators at the end."""
    firsts = np.searchsorted(encoded.source, layout)
    further = np.setdiff1d(np.arange(len(encoded.source)), firsts[layout >= 0])
    order = np.concatenate([firsts, further])
    source = np.concatenate([layout, encoded.source[further]])
    return Encoded(encoded.train[:, order], encoded.test[:, order], source, None, encoded.encoding)


def _has_sparse_gaps(*matrices: Any) -> bool:
    return any(isinstance(each, csr_array) and np.isnan(each.data).any() for each in matrices)


def _fits_densely(train: Any, test: Any) -> bool:
    return bool(8 * train.shape[1] * (train.shape[0] + test.shape[0]) <= MAX_DENSE_BYTES)


def _check_columns(given: Any, settings: ColumnSettings) -> None:
    """Refuse a classifier that could not find the columns that it was set up for."""
    names = list(map(str, containers.column_labels(given) or ()))
    width = given.shape[1]
    for column in settings.chosen:
        if isinstance(column, str) and column not in names:
            hint = suggestion(column, names) if names else " Give it a frame, which has names."
            raise SettingError(
                "learner", f"it needs a column {column!r}, which is not there.{hint}"
            )
        if isinstance(column, int) and not -width <= column < width:
            cause = f"it needs column {column}, counting from 0, but there are {width} features"
            raise SettingError("learner", cause)
    if settings.unstable:
        setting, step = settings.unstable
        raise SettingError(
            "learner",
            f"{setting} goes by position, but the positions after {step} change when a column "
            f"is left out. Name the columns instead, or fix what {step} gives, as with "
            "OneHotEncoder(categories=...)",
        )


class GivenColumns:
    """The user's own frame or array, for a classifier that prepares its columns itself."""

    def __init__(self, problem: Problem, feeding: Feeding) -> None:
        self._feeding = feeding
        self._train = containers.take_rows(feeding.given, problem.train)
        self._test = containers.take_rows(feeding.given, problem.test)

    def shuffled(self, columns: Masks, donors: Donors) -> Self:
        other = copy(self)
        places = np.flatnonzero(_are_used(self._feeding.layout, columns)).tolist()
        other._train = containers.with_donors(self._train, places, donors.train)
        other._test = containers.with_donors(self._test, places, donors.test)
        return other

    def cut(self, classifier: Any, used: Masks) -> TrainAndTest | None:
        """As for `EncodedColumns`. The unfitted `classifier` is rewritten to match."""
        train, test, is_kept = self._train, self._test, _are_used(self._feeding.layout, used)
        kept, gone = np.flatnonzero(is_kept).tolist(), np.flatnonzero(~is_kept).tolist()
        if self._feeding.in_place:
            train, test = (containers.blanked(part, gone, self._train) for part in (train, test))
        else:
            Narrowing(train, kept).apply(classifier)
            train, test = (containers.take_columns(part, kept) for part in (train, test))
            if not reads_any(classifier, train):
                return None
        boosters.set_up(classifier, train)
        return None if boosters.would_refuse(classifier, train) else (train, test)

    def feed(self, used: Masks) -> GivenFeed:
        is_kept = _are_used(self._feeding.layout, used)
        kept, row = np.flatnonzero(is_kept).tolist(), containers.take_rows(self._train, [0])
        if not self._feeding.in_place:
            return GivenFeed(containers.take_columns(row, kept), list(range(len(kept))))
        gone = np.flatnonzero(~is_kept).tolist()
        return GivenFeed(containers.blanked(row, gone, self._train), kept)


def passes_on_nothing(classifier: Any, train: Any, y: Any) -> bool:
    """Whether a pipeline's last step would get the same values for every instance."""
    if not isinstance(classifier, Pipeline) or len(classifier) == 1:
        return False
    prepared = classifier[:-1].fit_transform(train, y)
    if containers.kind_of(prepared) == "sparse":
        return not (prepared.max(axis=0) != prepared.min(axis=0)).nnz
    values = np.asarray(prepared)
    return bool((values == values[0]).all())

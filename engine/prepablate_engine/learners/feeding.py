"""The form in which a classifier gets a fold's columns: encoded by us, or as the user gave them."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.pipeline import Pipeline

from prepablate_engine.data import containers
from prepablate_engine.data.column_types import is_whole
from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.encoding import encode_frame
from prepablate_engine.files.limits import MAX_DENSE_BYTES
from prepablate_engine.files.names import suggestion
from prepablate_engine.learners.base import Indices, Masks, Problem
from prepablate_engine.learners.column_settings import ColumnSettings, Part, holds, parts
from prepablate_engine.learners.narrowing import Narrowing, reads_any
from prepablate_engine.learners.weighting import final_step
from prepablate_store.errors import SettingError, mention

TrainAndTest = tuple[Any, Any]


def accepts(estimator: Any, tag: str) -> bool:
    """Whether `estimator` has one of scikit-learn's input tags, such as `allow_nan`."""
    has_tags = hasattr(estimator, "__sklearn_tags__")
    return has_tags and getattr(estimator.__sklearn_tags__().input_tags, tag)


class EncodedColumns:
    """Floats: sparse where the data is, unless the classifier says that it takes no such input."""

    def __init__(self, problem: Problem, classifier: Any, in_place: bool) -> None:
        self._takes_sparse = accepts(classifier, "sparse")
        self._in_place = in_place
        if isinstance(table := problem.values, csr_array):
            self._encoded = problem.encode()
            return
        rows, standardise = (problem.train, problem.test), not accepts(classifier, "positive_only")
        keep_gaps = accepts(classifier, "allow_nan")
        encoded = encode_frame(table, *rows, standardise=standardise, keep_gaps=keep_gaps)
        if _has_sparse_gaps(encoded.train, encoded.test):
            # Trees take NaN only in a dense array.
            if _fits_densely(encoded.train, encoded.test):
                self._takes_sparse = False
            else:
                encoded = encode_frame(table, *rows, standardise=standardise)
        self._encoded = encoded

    def cut(self, classifier: Any, used: Masks) -> TrainAndTest | None:
        """`used` marks columns of the dataset. `None` if they leave nothing to learn from."""
        train, test, kept = self._encoded.train, self._encoded.test, used[self._encoded.source]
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
        train, test = _with_short_indices(train), _with_short_indices(test)
        # Past the limit, the classifier may yet cope, and if not it says so.
        if self._takes_sparse or not _fits_densely(train, test):
            return train, test
        return train.toarray(), test.toarray()


def _has_sparse_gaps(*matrices: Any) -> bool:
    return any(isinstance(each, csr_array) and np.isnan(each.data).any() for each in matrices)


def _fits_densely(train: Any, test: Any) -> bool:
    return bool(8 * train.shape[1] * (train.shape[0] + test.shape[0]) <= MAX_DENSE_BYTES)


def _with_short_indices(matrix: csr_array) -> csr_array:
    """Most of scikit-learn takes only 32-bit indices."""
    structure = (part.astype(np.int32, copy=False) for part in (matrix.indices, matrix.indptr))
    return csr_array((matrix.data.astype(np.float64), *structure), matrix.shape)


@dataclass(frozen=True)
class GivenTable:
    """The user's own frame or array, for a classifier that prepares its columns itself."""

    features: Any
    """It has a row for each of the dataset's, and also the columns that no fit uses."""
    places: Indices
    """Where in `features` each of the dataset's columns is."""

    @property
    def form(self) -> list[Any]:
        """What a classifier can tell about it, besides the dataset's values."""
        names = containers.column_labels(self.features)
        types = self.features.dtypes if names else [self.features.dtype]
        return [containers.kind_of(self.features), names, list(map(repr, types))]

    def check(self, settings: ColumnSettings) -> None:
        """Refuse a classifier that could not find the columns that it was set up for."""
        names = list(map(str, containers.column_labels(self.features) or ()))
        width = self.features.shape[1]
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
    """One fold of a `GivenTable`."""

    def __init__(self, problem: Problem, table: GivenTable, in_place: bool) -> None:
        self._places = table.places
        self._in_place = in_place
        self._train = containers.take_rows(table.features, problem.train)
        self._test = containers.take_rows(table.features, problem.test)

    def cut(self, classifier: Any, used: Masks) -> TrainAndTest | None:
        """As for `EncodedColumns`. The unfitted `classifier` is rewritten to match."""
        train, test, kept = self._train, self._test, self._places[used].tolist()
        if self._in_place:
            gone = sorted(set(range(train.shape[1])).difference(kept))
            return containers.blanked(train, gone, train), containers.blanked(test, gone, train)
        Narrowing(train, kept).apply(classifier)
        train, test = containers.take_columns(train, kept), containers.take_columns(test, kept)
        return (train, test) if reads_any(classifier, train) else None


def passes_on_nothing(classifier: Any, train: Any, y: Any) -> bool:
    """Whether a pipeline's last step would get the same values for every instance."""
    if not isinstance(classifier, Pipeline) or len(classifier) == 1:
        return False
    prepared = classifier[:-1].fit_transform(train, y)
    if containers.kind_of(prepared) == "sparse":
        return not (prepared.max(axis=0) != prepared.min(axis=0)).nnz
    values = np.asarray(prepared)
    return bool((values == values[0]).all())


def table_from_file(
    dataset: Dataset, classifier: Any, settings: ColumnSettings
) -> GivenTable | None:
    """A file's table as a script would have read it, or `None` if we are to encode it."""
    table = dataset.values
    if not isinstance(table, pl.DataFrame):
        if settings.certain:
            raise SettingError(
                "learner",
                f"{settings.certain[0]} refers to columns, but this input's features have no fixed "
                "places. Remove that setting, or give a matrix to `ablate` in Python",
            )
        return None
    is_pipeline = holds(classifier, Pipeline)
    if not settings.certain and not (is_pipeline and _can_prepare(classifier, table)):
        return None
    names = list(dataset.given_columns or table.columns)
    _refuse_guesses(dataset, settings)
    # A column that no fit uses still holds a place.
    filler = pl.zeros(table.height, eager=True)
    columns = [_as_read(table[name]) if name in table else filler.alias(name) for name in names]
    places = np.array([names.index(name) for name in table.columns])
    return GivenTable(_script_frame(columns, categories=not is_pipeline), places)


def _refuse_guesses(dataset: Dataset, settings: ColumnSettings) -> None:
    """The classifier's author cannot have known which columns the reader would leave out."""
    accounted_for = {*dataset.columns, *dataset.ignored_columns}
    for name in (name for name in dataset.given_columns if name not in accounted_for):
        left_out = f"the column {name!r} was left out as an identifier or as empty"
        if name in settings.chosen:
            remedy = f"Name it with {mention('categorical')} or with {mention('ignore')}"
            raise SettingError("learner", f"{left_out}, and the classifier needs it. {remedy}")
        if settings.positional:
            raise SettingError(
                "learner",
                f"{settings.positional} goes by position, and {left_out}. If the positions count "
                f"that column, name it with {mention('ignore')}. If not, take it out of the file",
            )


def _can_prepare(pipeline: Any, table: pl.DataFrame) -> bool:
    """Whether it has a step for the table's text, if there is any, and one for its gaps."""
    steps = [part.estimator for part in parts(Part(pipeline))]
    takes_text = any(accepts(step, "categorical") or accepts(step, "string") for step in steps)
    imputes = any(hasattr(step, "add_indicator") for step in steps)
    takes_gaps = imputes or accepts(final_step(pipeline)[1], "allow_nan")
    return all(
        takes_gaps or not column.has_nulls() if column.dtype.is_numeric() else takes_text
        for column in table
    )


def _as_read(column: pl.Series) -> pl.Series:
    whole = column.dtype.is_float() and not column.has_nulls() and is_whole(column)
    return column.cast(pl.Int64) if whole and abs(column.to_numpy()).max() < 2**53 else column


def _script_frame(columns: list[pl.Series], *, categories: bool) -> Any:
    """A pandas frame if that is installed, since scikit-learn's column selectors need one.

    Boosting libraries take text only as `categories`, while pipelines look for plain text.
    """
    if not find_spec("pandas"):
        frame = pl.DataFrame(columns)
        return frame.cast({pl.String: pl.Categorical}) if categories else frame
    import pandas as pd

    def converted(column: pl.Series) -> Any:
        if column.dtype.is_numeric():
            return column.to_numpy()
        text = pd.Series([np.nan if each is None else each for each in column])
        return text.astype("category") if categories else text

    return pd.DataFrame({column.name: converted(column) for column in columns})

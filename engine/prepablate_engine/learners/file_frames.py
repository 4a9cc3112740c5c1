"""A table from a file as a script would have read it, for classifiers that want it unencoded."""

from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl
from sklearn.pipeline import Pipeline

from prepablate_engine.data.column_types import is_whole
from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.words import TEXT
from prepablate_engine.learners import boosters
from prepablate_engine.learners.column_settings import ColumnSettings, Part, holds, parts
from prepablate_engine.learners.feeding import accepts
from prepablate_engine.learners.weighting import final_step
from prepablate_store.errors import SettingError, mention


def frame_for(dataset: Dataset, classifier: Any, settings: ColumnSettings) -> Any:
    """The frame that `classifier` is to get, or `None` if it is to get encoded columns."""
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
    can_prepare = _can_prepare if is_pipeline else boosters.takes_unencoded
    if not settings.certain and not can_prepare(classifier, table):
        return None
    names = dataset.given_columns
    _refuse_guesses(dataset, settings)
    # A column that no fit uses still holds a place.
    filler = pl.zeros(table.height, eager=True)
    columns = [_as_read(table[name]) if name in table else filler.alias(name) for name in names]
    frame = _script_frame(columns, categories=not is_pipeline)
    return boosters.as_expected(classifier, frame, rename=not settings.certain)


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
    if pl.Array in table.dtypes or TEXT in table.dtypes:
        return False
    steps = [part.estimator for part in parts(Part(pipeline))]
    takes_text = any(accepts(step, "categorical") or accepts(step, "string") for step in steps)
    imputes = any(hasattr(step, "add_indicator") for step in steps)
    takes_gaps = imputes or accepts(final_step(pipeline)[1], "allow_nan")
    return all(
        takes_gaps or not column.has_nulls() if column.dtype.is_numeric() else takes_text
        for column in table
    )


def _as_read(column: pl.Series) -> pl.Series:
    if column.dtype == TEXT:
        # scikit-learn's vectorizers take no gaps.
        return column.cast(pl.String).fill_null("")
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
        if column.dtype == pl.Array:
            return pd.Series(list(column.to_numpy()))
        text = pd.Series([np.nan if each is None else each for each in column])
        return text.astype("category") if categories else text

    return pd.DataFrame({column.name: converted(column) for column in columns})

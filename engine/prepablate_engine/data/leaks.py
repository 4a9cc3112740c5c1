"""What must be settled before a dataset is divided into folds, so that no score is flattered."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from prepablate_engine.arrays import Floats
from prepablate_engine.data.copies import group_copies
from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.folds import hold_out
from prepablate_engine.data.own_folds import RowSplit, named_splits
from prepablate_engine.data.series import Series, find_series
from prepablate_engine.data.time_order import (
    forward_splits,
    hold_out_latest,
    in_time_order,
    moments_of,
    scored_too_early,
)
from prepablate_engine.settings import DEFAULT_FOLDS, Method
from prepablate_store.errors import SettingError, UserError, mention


def ready_to_split(
    dataset: Dataset, method: Method, given: Sequence[RowSplit] | None = None
) -> tuple[Dataset, Sequence[RowSplit] | None]:
    """The dataset with its holdout set aside, and its folds unless they may be drawn at random.

    `given` are the user's own splits. The method has its defaults filled in.
    """
    if (subjects := dataset.instances.get_column("subject", default=None)) is not None:
        dataset = replace(dataset, instances=dataset.instances.drop("subject"))
    if "fold" in dataset.instances:
        given = named_splits(dataset)
    if given is not None:
        _refuse_clashes_with_own_folds(dataset, method)
        return _with_own_splits(dataset, given), given
    divides = bool(method.cv or method.holdout_fraction)
    if (moments := moments_of(dataset)) is not None:
        _refuse_clashes_with_time(dataset, method, moments)
    elif (series := find_series(dataset)) and (series.is_dated or subjects is None):
        dataset, moments = _dated(dataset, series, divides=divides)
    if moments is None:
        if divides and subjects is not None and not dataset.instances["group"].count():
            dataset = _grouped(dataset, subjects)
        dataset = group_copies(dataset) if divides else dataset
        if method.holdout_fraction:
            dataset = hold_out(dataset, method.holdout_fraction, method.seed)
        return dataset, None
    if method.holdout_fraction:
        dataset = hold_out_latest(dataset, moments, method.holdout_fraction)
    splits = forward_splits(moments, dataset.rows("train"), method.cv) if method.cv else None
    return in_time_order(dataset, moments), splits


def _grouped(dataset: Dataset, subjects: pl.Series) -> Dataset:
    """A model that trained on some rows of a patient would recognise the others."""
    note = (
        f"rows that share an identifier, such as {subjects.drop_nulls().first()!r}, stay in one "
        f"fold, as with {mention('fold_column')}; {mention('ignore')} would let them part"
    )
    instances = dataset.instances.with_columns(group=subjects)
    return replace(dataset, instances=instances, notes=[*dataset.notes, note])


def _refuse_clashes_with_own_folds(dataset: Dataset, method: Method) -> None:
    # A stored request has the number of its own folds filled in.
    counted_too = not method.fold_kind and method.cv != DEFAULT_FOLDS
    clashes = {
        "evaluation": not method.cv,
        "cv": counted_too,
        "repeats": method.repeats > 1,
        "time_column": "time" in dataset.instances,
    }
    for setting, clashing in clashes.items():
        if clashing:
            raise SettingError(setting, "your own folds already say which rows are scored")
    if method.holdout_fraction:
        cause = "a share would be cut out of your own folds. Give the holdout's rows apart"
        raise SettingError("holdout", cause)


def _refuse_clashes_with_time(dataset: Dataset, method: Method, moments: Floats) -> None:
    if dataset.instances["group"].count():
        cause = f"folds go by time or by groups, so give this or {mention('fold_column')}"
        raise SettingError("time_column", cause)
    if method.repeats > 1:
        raise SettingError("repeats", "folds in time order would be the same in every repeat")
    if early := scored_too_early(dataset, moments):
        raise SettingError(
            "time_column",
            f"in {dataset.name}, {early:,} evaluation or holdout rows are no later than the last "
            "training row, so the future would be trained on",
        )


def _with_own_splits(dataset: Dataset, splits: Sequence[RowSplit]) -> Dataset:
    """The splits stand as they are, but the checks must know whether the rows are a series."""
    moments = np.arange(len(dataset.instances), dtype=float)
    if len(splits) > 1 and all(train.max() < test.min() for train, test in splits):
        return in_time_order(dataset, moments)
    if not (series := find_series(dataset)):
        return dataset
    if (dates := _dates(dataset, series)) is not None:
        moments = dates
    if any(moments[train].max() > moments[test].min() for train, test in splits):
        note = f"your folds train on later rows than they score, though the rows are {series}"
        dataset = replace(dataset, notes=[*dataset.notes, note])
    return in_time_order(dataset, moments)


def _dated(dataset: Dataset, series: Series, *, divides: bool) -> tuple[Dataset, Floats]:
    """The moments of a series that nobody declared. If it `divides`, only dates will do."""
    if (dates := _dates(dataset, series)) is None:
        if not divides:
            return dataset, np.arange(len(dataset.instances), dtype=float)
        raise UserError(
            f"The rows of {dataset.name} are {series}. Shuffled folds would score each row by its "
            f"neighbours, and make anything that drifts look useful. Give each row's date or "
            f"number as {mention('time_column')}, or the later rows as {mention('evaluation')}. "
            f"If the order means nothing, shuffle the rows."
        )
    note = (
        f"the rows are {series}. So each fold trains on the past, as with "
        f"{mention('time_column')}; if their order means nothing, shuffle the rows"
    )
    return replace(dataset, notes=[*dataset.notes, *[note] * divides]), dates


def _dates(dataset: Dataset, series: Series) -> Floats | None:
    """`None` unless every row has one."""
    if not series.is_dated:
        return None
    assert isinstance(dataset.values, pl.DataFrame)
    dates = dataset.values[series.column].to_physical().to_numpy().astype(float)
    return dates if np.isfinite(dates).all() else None

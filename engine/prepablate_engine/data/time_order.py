"""Rows that follow each other in time: their moments, and folds that train on the past."""

import math
from dataclasses import replace

import numpy as np
import polars as pl

from prepablate_engine.arrays import Floats, Indices
from prepablate_engine.data.column_types import Fault, learn_type
from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.own_folds import RowSplit
from prepablate_store.errors import SettingError

# A month, a quarter or a week of a year, such as `2024-01` or `2024Q1`.
_PART_OF_YEAR = r"^([0-9]{4})(?:[-/]|[- ]?[MQW])([0-9]{1,2})$"


def read_moments(cells: pl.Series, fault: Fault) -> pl.Series:
    """Numbers that rise with time, from the text of a column of dates or of numbers."""
    moments = cells.str.strip_chars().cast(pl.Float64, strict=False)
    if cells.str.contains(_PART_OF_YEAR).all():
        year, part = (cells.str.extract(_PART_OF_YEAR, n).cast(pl.Float64) for n in (1, 2))
        moments = 100 * year + part
    elif moments.null_count() > cells.null_count():
        column_type, _ = learn_type(cells, typed=True)
        if column_type.kind not in ("numbers", "dates"):
            cause = f"it must hold dates or numbers, and not such as {cells.drop_nulls()[0][:40]!r}"
            raise SettingError("time_column", cause)
        moments = column_type.read(cells, fault)
    for row in moments.fill_nan(None).is_null().arg_true().head(1):
        raise fault(row, "the row has no time; fill it in")
    return moments


def moments_of(dataset: Dataset) -> Floats | None:
    """When each instance happened, if they are in time order."""
    return dataset.instances["time"].to_numpy() if "time" in dataset.instances else None


def in_time_order(dataset: Dataset, moments: Floats) -> Dataset:
    """The dataset with these moments and, unless it has groups, grouped by stretches of time.

    Neighbours are right and wrong together, so intervals must count stretches and not rows.
    """
    instances = dataset.instances.with_columns(time=pl.Series(moments, dtype=pl.Float64))
    if not instances["group"].count():
        stretches = np.zeros(len(moments), dtype=np.intp)
        for role in instances["role"].unique():
            rows = dataset.rows(role)
            stretches[rows] = periods(moments[rows], math.isqrt(len(rows)))
        names = pl.format("{} period {}", "role", pl.Series(stretches + 1))
        instances = instances.with_columns(group=names)
    return replace(dataset, instances=instances)


def periods(moments: Floats, count: int) -> Indices:
    """Each row's period, from 0. They are of like size, and no moment is divided.

    As in scikit-learn's `TimeSeriesSplit`, the first takes the rows that are left over.
    """
    ordered, count = np.sort(moments), min(count, len(moments))
    starts = ordered[len(moments) - len(moments) // count * np.arange(1, count)]
    return np.unique(starts[starts > ordered[0]]).searchsorted(moments, side="right")


def forward_splits(moments: Floats, rows: Indices, count: int) -> list[RowSplit]:
    """Up to `count` periods of `rows`, each to be predicted from all that came before it."""
    if not len(rows):
        return []
    period = periods(moments[rows], count + 1)
    return [(rows[period < n], rows[period == n]) for n in range(1, period.max() + 1)]


def hold_out_latest(dataset: Dataset, moments: Floats, fraction: float) -> Dataset:
    """Set aside the last `fraction` of the training rows, with all of their first moment."""
    if not len(rows := dataset.rows("train")):
        return dataset
    ordered = np.sort(moments[rows])
    start = ordered[-max(1, round(fraction * len(rows)))]
    latest = rows[(moments[rows] >= start) & (moments[rows] > ordered[0])]
    roles = dataset.instances["role"].clone().scatter(latest, "holdout")
    return replace(dataset, instances=dataset.instances.with_columns(role=roles))


def scored_too_early(dataset: Dataset, moments: Floats) -> int:
    """How many evaluation and holdout instances are no later than some training instance."""
    trained = (dataset.instances["role"] == "train").to_numpy()
    return int((moments[~trained] <= moments[trained].max(initial=-np.inf)).sum())

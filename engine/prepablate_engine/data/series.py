"""Telling a time series from a table of independent rows.

Where a label lasts for days, a shuffled fold is scored on days whose neighbours were trained on.
Anything that changes slowly then seems to predict the label, be it a random walk.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl
import polars.selectors as cs

from prepablate_engine.arrays import Floats, Masks
from prepablate_engine.data.dataset import Dataset

# Labels come in runs if they change less than this share as often as shuffled ones would,
_RUNS = 0.75
# and if the shortfall is this many standard deviations, roughly.
_BEYOND_CHANCE = 3
# Dates are in order if this share of their steps go one way. They may start anew for each shop.
_IN_ORDER = 0.9
_MIN_DATES = 16
# Dates may come as plain numbers, such as 20240131. A bare `time` is as often a duration.
_DATE_NAME = re.compile(r"(?<![a-z])(date|datetime|timestamp)(?![a-z])", re.IGNORECASE)
# A column that drifts is judged over this many rows, or a quarter of them all.
_FAR = 64


@dataclass(frozen=True)
class Series:
    """What shows that the training rows follow each other in time."""

    column: str
    is_dated: bool
    """Whether `column` holds their dates. If not, it drifts from row to row."""
    runs: str
    """How their labels last, in words."""

    def __str__(self) -> str:
        evidence = f"by {self.column!r}" if self.is_dated else f"{self.column!r} drifts"
        return f"in time order ({evidence}), and {self.runs}"


def find_series(dataset: Dataset) -> Series | None:
    """`None` unless the training rows are in time order, and their labels come in runs."""
    rows = dataset.rows("train")
    training = dataset.instances[rows]
    # Whoever names groups has said which rows belong together.
    if not isinstance(dataset.values, pl.DataFrame) or training["group"].count():
        return None
    labels = training["labels"].list.first()
    if "target" in training:
        labels = training["target"] > training["target"].median()
    changes = (labels != labels.shift()).to_numpy()[1:].astype(bool)
    shares = labels.unique_counts().to_numpy() / len(labels)
    shuffled = len(changes) * (1 - (shares**2).sum())
    if changes.sum() >= min(_RUNS * shuffled, shuffled - _BEYOND_CHANCE * shuffled**0.5):
        return None
    runs = (
        f"their labels come in runs: they change {changes.sum():,} times, where shuffled ones "
        f"would about {shuffled:,.0f} times"
    )
    evidence = _evidence_of_time(dataset.values[rows], dataset.dates, changes, len(shares))
    return evidence and Series(*evidence, runs)


def _evidence_of_time(
    values: pl.DataFrame, known_dates: Collection[str], changes: Masks, labels: int
) -> tuple[str, bool] | None:
    """The column that shows it, and whether that holds dates. `changes` are those of the label."""
    measured = values.select(cs.numeric().cast(pl.Float64), cs.temporal().to_physical())
    dates = [
        name
        for name, dtype in values.schema.items()
        if dtype.is_temporal()
        or (dtype.is_numeric() and (name in known_dates or _DATE_NAME.search(name)))
    ]
    is_sorted_by_label = changes.sum() < labels
    if is_sorted_by_label and not dates:
        return None
    drifting = next((column.name for column in measured if _drifts(column.to_numpy())), None)
    for name in dates:
        steps = np.diff(measured[name].to_numpy().astype(float))
        onward, back = sorted([steps > 0, steps < 0], key=np.count_nonzero, reverse=True)
        if onward.sum() > max(_IN_ORDER * (onward | back).sum(), _MIN_DATES):
            # In a table sorted by label and then by date, each label starts the dates anew.
            changes_in_time = (changes & ~back).sum()
            if changes_in_time >= labels or (drifting and not back.any()):
                return name, True
    # In a table sorted by a measurement, whatever is related to that seems to drift.
    if drifting and not is_sorted_by_label and not any(map(_is_sorted_measurement, measured)):
        return drifting, False
    return None


def _is_sorted_measurement(column: pl.Series) -> bool:
    """Unlike a count of days, a measurement rises in uneven steps."""
    values = column.drop_nulls()
    if not (values.is_sorted() or values.is_sorted(descending=True)):
        return False
    steps = abs(np.diff(values.to_numpy()))
    return 2 * values.n_unique() > len(column) and bool(steps.std() > steps.mean() / 2)


def _drifts(column: Floats) -> bool:
    """Whether a column wanders up and down in small steps. A sorted one goes one way."""
    column = column[np.isfinite(column)].astype(float)
    steps = np.diff(column)
    if len(steps) < _FAR or min((steps > 0).mean(), (steps < 0).mean()) < 0.25:
        return False
    near, far = (
        np.median(abs(column[lag:] - column[:-lag])) for lag in (4, min(_FAR, len(steps) // 4))
    )
    # A random walk goes twice as far in four times the rows, without end. Noise goes no farther,
    # and in a table that lists like things together, the distance soon stops growing.
    if far <= 2 * near:
        return False
    # Its steps are unrelated, while around a trend each undoes half of the one before.
    steps = steps.clip(*np.quantile(steps, [0.02, 0.98]))
    return bool(np.corrcoef(steps[1:], steps[:-1])[0, 1] > -0.2)

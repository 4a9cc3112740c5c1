"""Which instances a fit trains on, and which it is scored on."""

import warnings
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from prepablate_engine.data.dataset import Dataset

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Labels:
    """A dataset's labels as numbers: those in training by falling frequency, then the rest."""

    names: list[str]
    gold: NDArray[np.int16]
    """One row per instance: its labels, padded with -1. The first is trained on."""

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        labels = dataset.instances["labels"]
        trained = labels.gather(dataset.rows("train")).list.first().value_counts()
        names = [name for name, _ in sorted(trained.iter_rows(), key=lambda row: (-row[1], row[0]))]
        listed = labels.explode().drop_nulls()
        names += sorted(set(listed.unique()) - set(names))
        counts = labels.list.len().to_numpy()
        gold = np.full((len(labels), counts.max(initial=1)), -1, dtype=np.int16)
        gold[np.arange(gold.shape[1]) < counts[:, None]] = listed.cast(pl.Enum(names)).to_physical()
        return cls(names, gold)


@dataclass(frozen=True)
class Fold:
    train: Indices
    test: Indices
    labels: Indices
    """Those that this fold trains on, in the order that wins ties: most frequent, then by name."""
    label_counts: Indices

    @classmethod
    def of(cls, labels: Labels, train: Indices, test: Indices) -> Self:
        counts = np.bincount(labels.gold[train, 0])
        order = sorted(np.flatnonzero(counts), key=lambda k: (-counts[k], labels.names[k]))
        return cls(train, test, np.array(order, dtype=np.intp), counts[order])

    def renumber(self, labels: NDArray[np.int16]) -> Indices:
        """From the dataset's numbers for labels to their places in this fold's."""
        order = self.labels.argsort()
        return order[np.searchsorted(self.labels, labels, sorter=order)]


def independent_units(instances: pl.DataFrame) -> Indices:
    """A number for each instance, which the instances of one group share."""
    row = pl.int_range(pl.len())
    unit = pl.when(pl.col("group").is_null()).then(row).otherwise(pl.col("row").min().over("group"))
    return instances.with_columns(row=row).select(unit).to_series().to_numpy()


def assign_folds(instances: pl.DataFrame, count: int, seed: int) -> Indices:
    """Each instance's fold, from 0: stratified, with groups kept whole.

    There are fewer than `count` folds if there are too few instances or groups to fill them.
    """
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold

    labels = instances["labels"].list.first().rank("dense").to_numpy()
    units = independent_units(instances)
    unit_count = len(np.unique(units))
    folds = np.zeros(len(labels), dtype=np.intp)
    if (count := min(count, unit_count)) < 2:
        return folds
    if np.bincount(labels).max() < count:
        splitter = GroupKFold
    else:
        splitter = StratifiedKFold if unit_count == len(units) else StratifiedGroupKFold
    with warnings.catch_warnings():
        # Rare labels are fine, and so are groups of one, which StratifiedKFold ignores.
        warnings.simplefilter("ignore", UserWarning)
        splits = splitter(count, shuffle=True, random_state=seed).split(labels, labels, units)
        for fold, test in enumerate(test for _, test in splits if len(test)):
            folds[test] = fold
    return folds


def hold_out(dataset: Dataset, fraction: float, seed: int) -> Dataset:
    """Set aside about `fraction` of the training instances: stratified, with groups kept whole."""
    rows = dataset.rows("train")
    training = dataset.instances[rows]
    if training.is_empty():
        return dataset
    share = Fraction(fraction).limit_denominator(100)
    folds = assign_folds(training, share.denominator, seed)
    count = folds.max() + 1
    held = rows[folds < min(max(1, round(fraction * count)), count - 1)]
    roles = dataset.instances["role"].clone().scatter(held, "holdout")
    return replace(dataset, instances=dataset.instances.with_columns(role=roles))

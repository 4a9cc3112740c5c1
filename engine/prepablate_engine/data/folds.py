"""Which instances a fit trains on, and which it is scored on.

Runs are named by their folds, so a seed must give the same folds for ever. That is why they are
drawn here, with `RandomState`, whose stream numpy has frozen, and not by scikit-learn.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from prepablate_engine.arrays import Indices
from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.grouped_folds import divide_groups

# So many consecutive seeds give different folds, if the groups can be divided in so many ways.
_DISTINCT_REPEATS = 10


@dataclass(frozen=True)
class Labels:
    """A dataset's labels as numbers: those in training by falling frequency, then the rest.

    In a regression all instances have one label, with no name, so nothing is divided by label.
    """

    names: list[str]
    gold: NDArray[np.int16]
    """One row per instance: its labels, padded with -1. The first is trained on."""

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        labels = dataset.instances["labels"]
        if dataset.is_regression:
            return cls([""], np.zeros((len(labels), 1), dtype=np.int16))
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
    """The labels trained on, in the order that wins ties: most frequent, then by name."""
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
    if not instances["group"].count():
        return np.arange(len(instances))
    row = pl.col("row")
    unit = pl.when(pl.col("group").is_null()).then(row).otherwise(row.min().over("group"))
    numbered = instances.select("group", row=pl.int_range(pl.len()))
    return numbered.select(unit).to_series().to_numpy()


def assign_folds(instances: pl.DataFrame, count: int, seed: int) -> Indices:
    """Each instance's fold, from 0: stratified, with groups kept whole.

    There are fewer than `count` folds if there are too few instances or groups to fill them.
    Without groups, they are those of `StratifiedKFold(count, shuffle=True, random_state=seed)`,
    or of `KFold` in a regression, and where every label has fewer than `count` instances.
    """
    labels, units = _labels_and_units(instances)
    if (count := min(count, units.max(initial=0) + 1)) < 2:
        return np.zeros(len(labels), dtype=np.intp)
    if units.max() + 1 < len(units):
        return divide_groups(labels, units, np.full(count, 1 / count), seed, _DISTINCT_REPEATS)
    in_turn = np.arange(len(labels)) % count
    if "target" in instances or np.bincount(labels).max() < count:
        return np.sort(in_turn)[np.random.RandomState(seed).permutation(len(labels)).argsort()]
    return _deal_by_label(labels, in_turn, seed)


def hold_out(dataset: Dataset, fraction: float, seed: int) -> Dataset:
    """Set aside `fraction` of each label's training instances, or as near it as groups allow."""
    rows = dataset.rows("train")
    labels, units = _labels_and_units(dataset.instances[rows])
    if not units.any():
        return dataset
    if units.max() + 1 < len(units):
        stays = divide_groups(labels, units, np.array([fraction, 1 - fraction]), seed)
    else:
        # Any stretch of this pattern holds out its share, to within one instance.
        held, of = Fraction(fraction).limit_denominator(10**9).as_integer_ratio()
        pattern = (np.arange(len(rows)) * held % of >= held).astype(np.intp)
        pattern[-1] |= not pattern.any()
        stays = _deal_by_label(labels, pattern, seed)
    roles = dataset.instances["role"].clone().scatter(rows[stays == 0], "holdout")
    return replace(dataset, instances=dataset.instances.with_columns(role=roles))


def _labels_and_units(instances: pl.DataFrame) -> tuple[Indices, Indices]:
    """Each instance's first label and its group, both numbered from 0 in order of appearance."""
    label = instances["labels"].list.first().to_frame("group")
    labels, units = (
        np.unique(independent_units(frame), return_inverse=True)[1] for frame in (label, instances)
    )
    return np.zeros_like(labels) if "target" in instances else labels, units


def _deal_by_label(labels: Indices, pattern: Indices, seed: int) -> Indices:
    """Give each label the next stretch of `pattern`, shuffled among its instances."""
    draw = np.random.RandomState(seed)
    stretches = [np.sort(each) for each in np.split(pattern, np.bincount(labels).cumsum()[:-1])]
    parts = np.empty_like(pattern)
    parts[labels.argsort(kind="stable")] = np.concatenate(list(map(draw.permutation, stretches)))
    return parts

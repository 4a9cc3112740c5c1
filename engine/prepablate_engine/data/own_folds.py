"""Folds that the user made: named in a column, or given as a list of splits."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from prepablate_engine.arrays import Indices
from prepablate_engine.data.column_types import Fault
from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.labels import WHOLE_WITH_ZEROS
from prepablate_engine.files.limits import MAX_FOLDS
from prepablate_store.errors import SettingError, mention

RowSplit = tuple[Indices, Indices]
"""The rows to train on, and the rows to score."""

# Rows in these folds are only trained on. scikit-learn's `PredefinedSplit` marks them with -1.
_NEVER_SCORED = ("-1", "train", "training")


def read_fold_names(cells: pl.Series, training_rows: int, fault: Fault) -> pl.Series:
    """Letter case and a closing `.0` make no other fold."""
    for row in cells.head(training_rows).is_null().arg_true().head(1):
        raise fault(row, "the row has no fold; fill it in, with -1 if it is only to be trained on")
    return cells.str.to_lowercase().str.replace(WHOLE_WITH_ZEROS, "$1")


def named_splits(dataset: Dataset) -> list[RowSplit]:
    """Each fold that the instances name is scored by a model of all the other training rows."""
    rows = dataset.rows("train")
    named = dataset.instances["fold"].gather(rows)
    names = named.filter(~named.is_in(_NEVER_SCORED)).unique()
    if len(names) > MAX_FOLDS:
        cause = f"it names {len(names):,} folds, and the limit is {MAX_FOLDS:,}"
        raise SettingError("folds_from", f"{cause}. For groups, use {mention('fold_column')}")
    if named.n_unique() < 2:
        return []
    numbers = names.cast(pl.Float64, strict=False)
    in_order = names.sort() if numbers.has_nulls() else names.gather(numbers.arg_sort())
    scored = ((named == name).to_numpy() for name in in_order)
    return [(rows[~is_scored], rows[is_scored]) for is_scored in scored]


def goes_forward(splits: Sequence[RowSplit]) -> bool:
    """Whether later folds never train earlier ones, as when the past predicts the future."""
    if len(splits) == 1:
        return False
    return not any(
        np.isin(np.setdiff1d(later, test), train).any()
        for (train, test), (_, later) in pairwise(splits)
    )


def scoring_once(splits: Sequence[RowSplit], *, keep_training: bool) -> list[RowSplit]:
    """The splits without the rows that an earlier one scores. Of repeats, the first is left.

    Unless told to `keep_training` rows as they are, each then trains on all that it does not score.
    """
    everything = np.unique(np.concatenate([rows for split in splits for rows in split]))
    unscored, once = everything, []
    for train, test in splits:
        if len(new := np.intersect1d(test, unscored)):
            once.append((train if keep_training else np.setdiff1d(everything, new), new))
            unscored = np.setdiff1d(unscored, new)
    return once


def merged(splits: Sequence[RowSplit], count: int) -> list[RowSplit]:
    """`count` splits, each of which scores some of `splits` whole, and trains as they all allow."""
    if goes_forward(splits):
        runs = np.array_split(np.arange(len(splits)), count)
        return [
            (splits[run[0]][0], np.unique(np.concatenate([splits[at][1] for at in run])))
            for run in runs
        ]
    # Neighbours are kept apart, since the rows may be sorted by label.
    joined = []
    for start in range(count):
        trains, tests = zip(*splits[start::count], strict=True)
        trained_by = np.bincount(np.concatenate([np.unique(train) for train in trains]))
        joined.append((np.flatnonzero(trained_by == len(trains)), np.unique(np.concatenate(tests))))
    return joined


def within(splits: Sequence[RowSplit], rows: Indices) -> list[RowSplit]:
    """What is left of the splits if there are only these rows."""
    cut = ((train[np.isin(train, rows)], test[np.isin(test, rows)]) for train, test in splits)
    return [(train, test) for train, test in cut if len(train) and len(test)]

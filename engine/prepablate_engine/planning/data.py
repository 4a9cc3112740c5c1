"""A dataset made ready for its runs: fingerprinted, with its labels numbered and folds drawn."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from prepablate_engine.arrays import Floats, Indices
from prepablate_engine.data.dataset import INSTANCE_SCHEMA, OPTIONAL_COLUMNS, Dataset
from prepablate_engine.data.folds import Fold, Labels, assign_folds, independent_units
from prepablate_engine.data.own_folds import RowSplit
from prepablate_engine.data.time_order import forward_splits, moments_of
from prepablate_engine.data.values import COMPUTED_DETAIL, encode
from prepablate_engine.data.vectors import WithVectors
from prepablate_engine.data.words import TEXT
from prepablate_engine.files.limits import MAX_LABELS
from prepablate_engine.learners.scoring import Spread
from prepablate_engine.metrics.predictions import Outcomes
from prepablate_store.errors import UserError


def fingerprint(*parts: Any) -> str:
    """A hash of arrays, and of anything that JSON can hold."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype.str}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(json.dumps(part, sort_keys=True, default=str).encode() + b"\n")
    return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Split:
    """A way to train and score. A fit on it is one model for each fold, pooled."""

    folds: list[Fold]
    scored: Indices
    """The test instances of all the folds, in the dataset's order.

    Under the user's own folds, an instance may be listed several times or not at all.
    """
    fold_of_instance: Indices | None = None
    """For each of `scored`, under cross-validation."""
    in_blocks: bool = False
    """Whether its fits are also scored without each block of instances, to measure their error."""

    @property
    def rows(self) -> list[RowSplit]:
        return [(fold.train, fold.test) for fold in self.folds]

    def places(self, index: int) -> Indices:
        """Where one fold's test instances are in `scored`."""
        if self.fold_of_instance is None:
            return np.arange(len(self.scored))
        return np.flatnonzero(self.fold_of_instance == index)

    def is_like(self, other: "Split") -> bool:
        mine, theirs = ([rows for pair in each.rows for rows in pair] for each in (self, other))
        return len(mine) == len(theirs) and all(map(np.array_equal, mine, theirs))

    def parts(self, instances: int) -> list[Indices]:
        """The rows, divided so that each fold trains on all of a part, scores all, or uses none."""
        part = np.zeros(instances, dtype=np.intp)
        for fold in self.folds:
            use = np.full(instances, 2)
            use[fold.test], use[fold.train] = 0, 1
            part = np.unique(3 * part + use, return_inverse=True)[1]
        return np.split(part.argsort(kind="stable"), np.bincount(part).cumsum()[:-1])


class PlannedData:
    def __init__(self, dataset: Dataset, fixed_splits: Sequence[RowSplit] | None = None) -> None:
        self.dataset = dataset
        self.fixed_splits = fixed_splits
        """The folds, if the user or the order of time has settled them."""
        self.moments = moments_of(dataset)
        self.train = dataset.rows("train")
        self.evaluation = dataset.rows("evaluation")
        self.holdout = dataset.rows("holdout")
        labels = 1 if dataset.is_regression else dataset.instances["labels"].explode().n_unique()
        if labels > MAX_LABELS:
            raise UserError(f"{dataset.name} has {labels:,} labels; the limit is {MAX_LABELS:,}.")
        self.labels = Labels.of(dataset)
        instances = dataset.instances
        self.gold: Outcomes = self.labels.gold
        """For each instance, a row of what is to be predicted: its labels' codes, or its number."""
        if dataset.is_regression:
            self.gold = instances["target"].to_numpy()[:, None]
        self._weights = instances["weight"].to_numpy() if "weight" in instances else None
        self.whole = Fold.of(self.labels, self.train, self.holdout)
        """Trains on all the training instances, and tests on the holdout if there is one."""
        self.final = Split([self.whole], self.holdout)
        # The store lists the scored instances by `data_id`, so fixed folds are a part of it.
        fixed = (rows for split in fixed_splits or () for rows in split)
        self.data_id = fingerprint(*self._content(), *fixed)

    @property
    def scored(self) -> Indices:
        """The instances that decide the ranking."""
        if self.fixed_splits:
            return np.sort(np.concatenate([test for _, test in self.fixed_splits]))
        return self.evaluation if len(self.evaluation) else self.train

    def _content(self) -> list[Any]:
        """What was read, not the files' bytes: their place, order and packing do not count."""
        dataset, values = self.dataset, self.dataset.values
        names = _bytes(dataset.columns)
        if isinstance(values, pl.DataFrame):
            flat = dataset.instances.with_columns(pl.col("labels").list.join("\0"))
            # The same cells give other fits as free text than as categories.
            texts = [column.name for column in values if column.dtype == TEXT]
            return [names, *(fingerprint(_bytes(column)) for column in (*flat, *values)), *texts]
        vectors: list[Any] = []
        if isinstance(values, WithVectors):
            vectors = [
                values.weight,
                values.constant,
                *([values.origin] if values.origin else values.vectors.values()),
            ]
            values = values.matrix
        # Released stores name their data by exactly these parts.
        instances = dataset.instances.select(INSTANCE_SCHEMA.names()).to_dict(as_series=False)
        structure = [part.astype(np.int32, copy=False) for part in (values.indptr, values.indices)]
        details = [
            _bytes(each.str.replace(f'"{COMPUTED_DETAIL}": "[^"]*"', ""))
            for each in dataset.instances
            if each.name == "details"
        ]
        details += map(_bytes, dataset.instances.select(OPTIONAL_COLUMNS))
        return [dataset.kind, instances, names, *structure, values.data, *details, *vectors]

    def weights(self, rows: Indices) -> Floats | None:
        """The user's, if there are any."""
        return None if self._weights is None else self._weights[rows]

    @cached_property
    def spread(self) -> Spread | None:
        """Of a regression's training targets."""
        if not (self.dataset.is_regression and len(self.train)):
            return None
        targets, weights = self.gold[self.train, 0], self.weights(self.train)
        mean = np.average(targets, weights=weights)
        variance = np.average((targets - mean) ** 2, weights=weights)
        return Spread(targets.min(), targets.max(), float(mean), float(variance**0.5))

    @cached_property
    def occurrences(self) -> Indices:
        """For each column, the training instances that have a value in it."""
        values = self.dataset.values
        if isinstance(values, pl.DataFrame):
            return np.array([column.gather(self.train).count() for column in values], dtype=np.intp)
        matrix = values.matrix if isinstance(values, WithVectors) else values
        counts = np.bincount(matrix[self.train].indices, minlength=values.shape[1])
        if isinstance(values, WithVectors):
            for place, vectors in enumerate(values.vectors.values(), matrix.shape[1]):
                counts[place] = np.isfinite(vectors[self.train, 0]).sum()
        return counts

    @cached_property
    def single_features(self) -> Indices:
        """For each feature in the training data, the column that it comes from."""
        if isinstance(values := self.dataset.values, csr_array):
            return np.flatnonzero(self.occurrences)
        encoded = encode(values, self.train, self.train[:1])
        return encoded.source[encoded.seen_in_training()]

    def split(self, folds: int | None, seed: int) -> Split:
        """Cross-validate in `folds` folds or, given none, score on the evaluation instances."""
        if self.fixed_splits is not None:
            return self.folded(self.fixed_splits)
        if folds is None:
            return self.scored_on(self.train, self.evaluation)
        return self.cross_validation(self.train, folds, seed)

    def scored_on(self, train: Indices, test: Indices) -> Split:
        return Split([Fold.of(self.labels, train, test)], test)

    def cross_validation(self, rows: Indices, folds: int, seed: int) -> Split:
        if self.moments is not None:
            return self.folded(forward_splits(self.moments, rows, folds))
        assigned = assign_folds(self.dataset.instances[rows], folds, seed)
        return self.folded(
            [(rows[assigned != n], rows[assigned == n]) for n in np.unique(assigned)]
        )

    def folded(self, splits: Sequence[RowSplit]) -> Split:
        """Each split's test rows must be in order."""
        tests = [test for _, test in splits]
        scored = np.concatenate([self.train[:0], *tests])
        order = scored.argsort(kind="stable")
        folds = np.repeat(np.arange(len(tests)), list(map(len, tests)))
        return Split(
            [Fold.of(self.labels, *split) for split in splits], scored[order], folds[order]
        )

    @cached_property
    def units(self) -> Indices:
        """A number for each instance, which the instances of one group share."""
        return independent_units(self.dataset.instances)


def _bytes(column: pl.Series) -> np.ndarray:
    if column.dtype == pl.Array:
        return column.to_numpy()
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).to_numpy()
    text = column.cast(pl.String).fill_null("\0").str.join("\n").item()
    return np.frombuffer(text.encode(), dtype=np.uint8)

"""A dataset made ready for its runs: fingerprinted, with its labels numbered and folds drawn."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.folds import Fold, Indices, Labels, assign_folds
from prepablate_engine.files.limits import MAX_LABELS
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
class Splits:
    """How one repeat of a dataset is trained and scored."""

    scoring: list[Fold]
    """The folds whose pooled test instances decide the removals."""
    final: Fold
    """All the training instances, tested on the holdout if there is one."""
    scored: Indices
    """The test instances of `scoring`, in the dataset's order."""
    fold_of_instance: Indices | None
    """For each of `scored`, under cross-validation."""

    def fold(self, index: int) -> Fold:
        return [*self.scoring, self.final][index]

    @property
    def final_index(self) -> int:
        return len(self.scoring)


class PlannedData:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.train = dataset.rows("train")
        self.evaluation = dataset.rows("evaluation")
        self.holdout = dataset.rows("holdout")
        if (labels := dataset.instances["labels"].explode().n_unique()) > MAX_LABELS:
            raise UserError(f"{dataset.name} has {labels:,} labels; the limit is {MAX_LABELS:,}.")
        self.labels = Labels.of(dataset)
        self.whole = Fold.of(self.labels, self.train, self.holdout)
        self.data_id = fingerprint(*self._content())

    def _content(self) -> list[Any]:
        """What was read, not the files' bytes: their place, order and packing do not count."""
        dataset, values = self.dataset, self.dataset.values
        names = np.frombuffer(dataset.columns.str.join("\n").item().encode(), dtype=np.uint8)
        content = [dataset.kind, dataset.instances.to_dict(as_series=False), names]
        if not isinstance(values, pl.DataFrame):
            structure = [
                part.astype(np.int32, copy=False) for part in (values.indptr, values.indices)
            ]
            return [*content, *structure, values.data]
        return content + [
            column.cast(pl.Float64).to_numpy() if column.dtype.is_numeric() else column.to_list()
            for column in values
        ]

    @cached_property
    def occurrences(self) -> Indices:
        """For each column, the training instances that have a value in it."""
        training = self.dataset.values[self.train]
        if isinstance(training, pl.DataFrame):
            return np.array([column.count() for column in training], dtype=np.intp)
        return np.bincount(training.indices, minlength=training.shape[1])

    def split(self, folds: int | None, seed: int) -> Splits:
        """Cross-validate in `folds` folds or, given none, score on the evaluation instances."""
        if folds is None:
            fold = Fold.of(self.labels, self.train, self.evaluation)
            return Splits([fold], self.whole, self.evaluation, None)
        assigned = assign_folds(self.dataset.instances[self.train], folds, seed)
        scoring = [
            Fold.of(self.labels, self.train[assigned != fold], self.train[assigned == fold])
            for fold in np.unique(assigned)
        ]
        return Splits(scoring, self.whole, self.train, assigned)

"""Fits that can be made side by side, and the scoring of their folds as they come in."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, Self

import numpy as np

from prepablate_engine.learners.answers import Scored
from prepablate_engine.learners.base import Kept, Subsets
from prepablate_engine.metrics import Guesses
from prepablate_engine.planning.run import RunPlan
from prepablate_store.reads.progress import Progress
from prepablate_store.records import FitRecord, FoldRecord, PredictionRecord, Record


class FitKey(NamedTuple):
    """Names a fit within its run."""

    holdout: bool
    phase: str
    round: int | None = None
    feature_set: str | None = None

    @classmethod
    def of(cls, record: FitRecord) -> Self:
        return cls(record.holdout, record.phase, record.round, record.feature_set)


class Ledger:
    """A run's rows: those committed before, and those on their way to the store."""

    def __init__(self, progress: Progress, commit: Callable[[Sequence[Record]], None]) -> None:
        self.fits = {FitKey.of(fit): fit for fit in progress.fits}
        self.folds = {
            (FitKey(False, part.phase, part.round, part.feature_set), part.fold - 1): part
            for part in progress.folds
        }
        self.predicted = progress.predicted
        self.ranked = progress.ranked
        self.has_survivors = progress.has_survivors
        self.commit = commit


@dataclass(frozen=True)
class Wanted:
    """What a strategy asks for. The keys are all for the holdout, or none is."""

    keys: list[FitKey]
    subsets: Subsets
    store_predictions: bool = False


class Batch:
    def __init__(self, plan: RunPlan, ledger: Ledger, wanted: Wanted) -> None:
        self.subsets = wanted.subsets
        self._plan = plan
        self._ledger = ledger
        self._keys = wanted.keys
        self._store_predictions = wanted.store_predictions
        splits = plan.splits
        holdout = wanted.keys[0].holdout
        self._folds = [splits.final_index] if holdout else list(range(len(splits.scoring)))
        self._scored = splits.final.test if holdout else splits.scored
        self._parts: list[dict[int, FoldRecord]] = [{} for _ in self._keys]
        self._kept: list[list[Kept]] = [[] for _ in self._keys]
        self._predicted = np.full((len(self._keys), len(self._scored)), -1, dtype=np.int16)
        self.missing: dict[int, list[int]] = {fold: [] for fold in self._folds}
        """For each fold, the fits to make."""
        for fit, key in enumerate(self._keys):
            self._find_missing(fit, key)

    def _find_missing(self, fit: int, key: FitKey) -> None:
        # Folds' predictions are not stored, so a fit that still owes its own makes them again.
        if not self._owes_predictions(key):
            if key in self._ledger.fits:
                return
            stored = self._ledger.folds
            self._parts[fit] = {f: stored[key, f] for f in self._folds if (key, f) in stored}
        for fold in self._folds:
            if fold not in self._parts[fit]:
                self.missing[fold].append(fit)

    def _owes_predictions(self, key: FitKey) -> bool:
        return self._store_predictions and key not in self._ledger.predicted

    @property
    def fits(self) -> list[FitRecord]:
        """One for each key, once nothing is missing."""
        return [self._ledger.fits[key] for key in self._keys]

    def predictions(self, fit: int) -> PredictionRecord | None:
        """`None` if some of the fit was made before an interruption."""
        if (self._predicted[fit] < 0).any():
            return None
        return PredictionRecord(self._plan.run_id, *self._keys[fit], self._predicted[fit].tolist())

    def accept(self, fold_index: int, fits: Sequence[int], scored: Scored) -> None:
        """Take one fold's results for some fits, and commit the rows that they complete."""
        fold, labels = self._plan.splits.fold(fold_index), self._plan.data.labels
        predicted = fold.labels.astype(np.int16)[scored.predicted]
        self._predicted[np.ix_(np.array(fits), np.searchsorted(self._scored, fold.test))] = (
            predicted
        )
        guesses = Guesses(
            predicted, labels.gold[fold.test], len(labels.names), scored.values, fold.labels
        )
        corrects = guesses.hits.sum(axis=1).tolist()
        tallies = self._plan.metric.tally(guesses).tolist()
        now = datetime.now(UTC)
        rows: list[Record] = []
        for index, fit in enumerate(fits):
            key = self._keys[fit]
            part = FoldRecord(
                self._plan.run_id,
                key.phase,
                key.round,
                key.feature_set,
                fold=fold_index + 1,
                correct=corrects[index],
                incorrect=len(fold.test) - corrects[index],
                mean_score=None if scored.mean_scores is None else float(scored.mean_scores[index]),
                tally=tallies[index],
                converged=bool(scored.converged[index]),
                seconds=float(scored.seconds[index]),
                finished_at=now,
            )
            self._parts[fit][fold_index] = self._ledger.folds.get((key, fold_index), part)
            if scored.kept:
                self._kept[fit].append(scored.kept[index])
            is_new = key not in self._ledger.fits and (key, fold_index) not in self._ledger.folds
            if len(self._folds) > 1 and is_new:
                rows.append(part)
        if whole := [fit for fit in fits if len(self._parts[fit]) == len(self._folds)]:
            rows += self._pool(whole, now)
        self._ledger.commit(rows)

    def _pool(self, fits: list[int], now: datetime) -> list[Record]:
        """The rows for fits whose folds are all in."""
        parts_of_fit = [[self._parts[fit][fold] for fold in self._folds] for fit in fits]
        tallies = np.array([[part.tally for part in parts] for parts in parts_of_fit]).sum(axis=1)
        scores = self._plan.metric.score(tallies).tolist()
        rows: list[Record] = []
        for fit, parts, score, size in zip(
            fits, parts_of_fit, scores, self._sizes(fits), strict=True
        ):
            key = self._keys[fit]
            if key not in self._ledger.fits:
                correct = sum(part.correct for part in parts)
                self._ledger.fits[key] = FitRecord(
                    self._plan.run_id,
                    *key,
                    correct=correct,
                    incorrect=len(self._scored) - correct,
                    score=None if math.isnan(score) else score,
                    mean_score=_mean_score(parts),
                    distinct_features=size[0],
                    occurrences=size[1],
                    converged=all(part.converged for part in parts),
                    seconds=sum(part.seconds for part in parts),
                    finished_at=now,
                )
                rows.append(self._ledger.fits[key])
            if self._owes_predictions(key) and (predictions := self.predictions(fit)):
                self._ledger.predicted.add(key)
                rows.append(predictions)
        return rows

    def _sizes(self, fits: list[int]) -> list[list[int]]:
        """Each fit's distinct features and occurrences in the training data."""
        plan, sizes = self._plan, self.subsets.sizes
        if sizes is None:
            per_set = np.column_stack([plan.set_features, plan.set_occurrences])
            return (self.subsets.masks[fits] @ per_set).tolist()
        # Each fold eliminates its own features.
        occurrences = [
            [plan.data.occurrences[np.unique(kept.source)].sum() for kept in self._kept[fit]]
            for fit in fits
        ]
        return np.column_stack([sizes[fits], np.mean(occurrences, axis=1).astype(int)]).tolist()


def _mean_score(parts: Sequence[FoldRecord]) -> float | None:
    total = instances = 0.0
    for part in parts:
        if part.mean_score is None:
            return None
        total += part.mean_score * (part.correct + part.incorrect)
        instances += part.correct + part.incorrect
    return total / instances

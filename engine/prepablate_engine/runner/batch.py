"""Fits that can be made side by side, and the scoring of their folds as they come in."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from prepablate_engine.learners.base import Kept, Subsets
from prepablate_engine.learners.scoring import Scored
from prepablate_engine.planning.setup import Setup
from prepablate_engine.runner.ledger import Ledger
from prepablate_engine.search.trials import SELECTION, Trials
from prepablate_store import records
from prepablate_store.records import FitRecord, FoldRecord, PredictionRecord, Record


class Batch:
    """Within it, a fit goes by its place among the trials, and a fold by its place in the split."""

    def __init__(self, setup: Setup, ledger: Ledger, wanted: Trials) -> None:
        self.setup = setup
        self.wanted = wanted
        self.split = setup.split(wanted.split)
        self._ledger = ledger
        self._ids = ledger.enter(wanted)
        self._parts: list[dict[int, FoldRecord]] = [{} for _ in self._ids]
        self._kept: list[list[Kept]] = [[] for _ in self._ids]
        self._predicted: dict[int, np.ndarray] = {}
        self._influence: dict[int, np.ndarray] = {}
        self._partly_stored: set[int] = set()
        # A candidate of a round may become a step, whose predictions are then stored.
        self._tracks_predictions = (
            wanted.keeping == "predictions"
            or wanted.predictions_to is not None
            or any(trial.action for trial in wanted.trials)
        )
        self.missing: list[list[int]] = [[] for _ in self.split.folds]
        """For each fold, the fits to make."""
        # Two trials may be of one subset, which is then fitted once.
        for fit in {fit_id: fit for fit, fit_id in enumerate(self._ids)}.values():
            self._find_missing(fit)

    def _find_missing(self, fit: int) -> None:
        ledger, fit_id = self._ledger, self._ids[fit]
        if self._owes_predictions(fit_id) and fit_id in ledger.latest_predictions:
            ledger.commit([self._prediction_record(fit_id)])
        # A fold's predictions and features are not stored, so a fit that owes them is made again.
        is_collected = self.wanted.predictions_to is not None
        if not (self._owes_predictions(fit_id) or self._owes_survivors or is_collected):
            if fit_id in ledger.fits:
                return
            self._parts[fit] = dict(ledger.folds.get(fit_id, {}))
            if self._parts[fit]:
                self._partly_stored.add(fit)
        for fold, missing in enumerate(self.missing):
            if fold + 1 not in self._parts[fit]:
                missing.append(fit)

    def _owes_predictions(self, fit_id: int) -> bool:
        return self.wanted.keeping == "predictions" and fit_id not in self._ledger.predicted

    @property
    def _owes_survivors(self) -> bool:
        return self.wanted.keeping == "features" and not self._ledger.has_survivors

    @property
    def session_name(self) -> tuple[str, str]:
        """A shuffle has the folds of the split that it shuffles, and so has its sessions too."""
        name = self.wanted.split
        return self.setup.setup_id, self.setup.shuffles.get(name, (name, 0))[0]

    @cached_property
    def subsets(self) -> Subsets:
        trials, base = self.wanted.trials, self.wanted.base
        sizes = [trial.features for trial in trials if trial.features is not None]
        shuffled = [self.setup.grouping.sets.index(t.shuffled) for t in trials if t.shuffled]
        return Subsets(
            self.setup.masks([trial.subset for trial in trials]),
            None if base is None else self.setup.masks([base])[0],
            np.array(sizes) if sizes else None,
            np.array(shuffled) if shuffled else None,
        )

    def hand_over(self) -> list[FitRecord]:
        """One fit for each trial, once nothing is missing."""
        if self.wanted.predictions_to is not None:
            self.wanted.predictions_to.extend(
                self._ledger.latest_predictions[each] for each in self._ids
            )
        if self.wanted.influences_to is not None:
            self.wanted.influences_to.extend(self._influence[each] for each in self._ids)
        return [self._ledger.fits[fit_id] for fit_id in self._ids]

    def accept(self, fold_index: int, fits: Sequence[int], scored: Scored) -> None:
        """Take one fold's results for some fits, and commit the rows that they complete."""
        ledger, fold, corrects = self._ledger, self.split.folds[fold_index], scored.corrects
        tallies, scores = scored.tallies.tolist(), self.setup.metric.score(scored.tallies).tolist()
        places = self.split.places(fold_index)
        stores_folds = self.wanted.split == SELECTION and len(self.missing) > 1
        now = datetime.now(UTC)
        rows: list[Record] = []
        for index, fit in enumerate(fits):
            fit_id = self._ids[fit]
            part = FoldRecord(
                self.setup.setup_id,
                fit_id,
                fold=fold_index + 1,
                correct=corrects[index] if corrects else None,
                incorrect=len(fold.test) - corrects[index] if corrects else None,
                score=None if math.isnan(scores[index]) else scores[index],
                mean_score=None if scored.mean_scores is None else float(scored.mean_scores[index]),
                loss=float(scored.losses[index]),
                tally=tallies[index],
                converged=bool(scored.converged[index]),
                seconds=float(scored.seconds[index]),
                finished_at=now,
            )
            stored = ledger.folds.get(fit_id, {}).get(part.fold)
            self._parts[fit][part.fold] = stored or part
            if stores_folds and not stored and fit_id not in ledger.fits:
                rows.append(part)
            if self._tracks_predictions:
                if fit not in self._predicted:
                    self._predicted[fit] = np.empty(len(self.split.scored), scored.predicted.dtype)
                self._predicted[fit][places] = scored.predicted[index]
            if scored.influence is not None:
                self._influence[fit_id] = scored.influence[index]
            if scored.kept:
                self._kept[fit].append(scored.kept[index])
        if whole := [fit for fit in fits if len(self._parts[fit]) == len(self.missing)]:
            rows += self._pool(whole, now)
        ledger.commit(rows)

    def _pool(self, fits: list[int], now: datetime) -> Iterator[Record]:
        """The rows for fits whose folds are all in."""
        ledger, width = self._ledger, len(self.wanted.space.sets)
        parts_of_fit = [[part for _, part in sorted(self._parts[fit].items())] for fit in fits]
        tallies = np.array([[part.tally for part in parts] for parts in parts_of_fit]).sum(axis=1)
        scores = self.setup.metric.score(tallies).tolist()
        for fit, parts, score, size in zip(
            fits, parts_of_fit, scores, self._sizes(fits), strict=True
        ):
            if (fit_id := self._ids[fit]) not in ledger.fits:
                ledger.fits[fit_id] = record = self._fit_record(parts, score, size, now)
                # Only the store needs the subset, which is long where there are many sets.
                yield replace(record, subset=f"{self.wanted.trials[fit].subset:0{width}b}"[::-1])
            # Some folds are unknown if they were made before an interruption.
            predicted = self._predicted.pop(fit, None)
            if predicted is not None and fit not in self._partly_stored:
                ledger.latest_predictions[fit_id] = predicted
            if self._owes_predictions(fit_id):
                yield self._prediction_record(fit_id)
            if self._owes_survivors:
                yield from self._survivor_records(*self._kept[fit])
            self._parts[fit], self._kept[fit] = {}, []

    def _fit_record(
        self, parts: Sequence[FoldRecord], score: float, size: list[int], now: datetime
    ) -> FitRecord:
        is_counted, instances = parts[0].correct is not None, len(self.split.scored)
        correct = sum(part.correct or 0 for part in parts)
        losses = [part.loss for part in parts if part.loss is not None]
        return FitRecord(
            self.setup.setup_id,
            parts[0].fit_id,
            self.wanted.split,
            subset=None,
            scored=instances,
            correct=correct if is_counted else None,
            incorrect=instances - correct if is_counted else None,
            score=None if math.isnan(score) else score,
            mean_score=_mean_score(parts),
            loss=sum(losses) if len(losses) == len(parts) else None,
            distinct_features=size[0],
            occurrences=size[1],
            converged=all(part.converged for part in parts),
            seconds=sum(part.seconds for part in parts),
            finished_at=now,
        )

    def _prediction_record(self, fit_id: int) -> PredictionRecord:
        self._ledger.predicted.add(fit_id)
        predicted = self._ledger.latest_predictions.pop(fit_id)
        if self.setup.data.dataset.is_regression:
            return PredictionRecord(self.setup.setup_id, fit_id, None, numbers=predicted)
        return PredictionRecord(self.setup.setup_id, fit_id, predicted)

    def _sizes(self, fits: list[int]) -> list[list[int]]:
        """Each fit's distinct features and occurrences in the training data."""
        if (sizes := self.subsets.sizes) is None:
            return (self.subsets.masks[fits] @ self.setup.set_sizes).tolist()
        # Each fold keeps features of its own.
        counts = self.setup.data.occurrences
        occurrences = [[counts[np.unique(k.source)].sum() for k in self._kept[fit]] for fit in fits]
        return np.column_stack([sizes[fits], np.mean(occurrences, axis=1).astype(int)]).tolist()

    def _survivor_records(self, kept: Kept) -> Iterator[Record]:
        run_id, data = self._ledger.run_id, self.setup.data
        names = kept.names or data.dataset.columns.gather(kept.source).to_list()
        yield records.SurvivorsRecord(run_id, len(names), names)
        for name, grouping in data.dataset.groupings.items():
            features, survivors = (
                np.bincount(grouping.set_of_column[columns], minlength=len(grouping.sets)).tolist()
                for columns in (data.single_features, kept.source)
            )
            for row in zip(grouping.sets, features, survivors, strict=True):
                if row[1]:
                    yield records.SurvivorShareRecord(run_id, name, *row)


def _mean_score(parts: Sequence[FoldRecord]) -> float | None:
    total = instances = 0.0
    for part in parts:
        if part.mean_score is None or part.correct is None or part.incorrect is None:
            return None
        total += part.mean_score * (part.correct + part.incorrect)
        instances += part.correct + part.incorrect
    return total / max(instances, 1)

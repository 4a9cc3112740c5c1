"""A job's rows: those that were committed before, and those on their way to the store."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.search.trials import Trials
from prepablate_store.reads.progress import Progress
from prepablate_store.records import FoldRecord, Record, TrialRecord


class Ledger:
    def __init__(
        self, run_id: str, progress: Progress, commit: Callable[[Sequence[Record]], None]
    ) -> None:
        self.run_id = run_id
        self.commit = commit
        self.fits = {fit.fit_id: fit for fit in progress.fits}
        """All those of the job's setups, whichever job made them."""
        self.folds: dict[int, dict[int, FoldRecord]] = {}
        """Of the fits that are not yet whole, by fit and fold."""
        for part in progress.folds:
            self.folds.setdefault(part.fit_id, {})[part.fold] = part
        self.predicted = progress.predicted
        self.has_survivors = progress.has_survivors
        self.latest_predictions: dict[int, NDArray[np.int16]] = {}
        """Those of the last fits made, in case the search takes one of them as its next step."""
        self.trials = {(trial.place, trial.fit_id) for trial in progress.trials}
        # Store format 1 named a fit by its place in the run, and had a setup for each run.
        self._migrated = {t.place: t.fit_id for t in progress.trials if t.setup_id == run_id}
        self._decisions = progress.decisions

    def enter(self, wanted: Trials) -> list[int]:
        """Record the trials that are new, and return the fit that each of them points at."""
        new, fit_ids = [], []
        predicted, setup_id = wanted.keeping == "predictions", wanted.space.setup_id
        for trial in wanted.trials:
            place = wanted.split, trial.phase, trial.round, trial.feature_set or trial.shuffled
            fit_id = self._migrated.get(place) or wanted.space.fit_id(trial, wanted.split)
            if (place, fit_id) not in self.trials:
                self.trials.add((place, fit_id))
                new.append(
                    TrialRecord(
                        self.run_id,
                        setup_id,
                        *place,
                        trial.action,
                        trial.features,
                        predicted,
                        fit_id,
                    )
                )
            fit_ids.append(fit_id)
        self.commit(new)
        return fit_ids

    def record(self, decision: Record) -> None:
        """Commit a row that the search derives from its fits, unless it did so before a resume.

        A resumed search derives the same rows in the same order, so they need only be counted.
        """
        if self._decisions.get(decision.table):
            self._decisions[decision.table] -= 1
        else:
            self.commit([decision])

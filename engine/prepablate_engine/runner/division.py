"""Dividing batches among a job's workers: by fold, then by labels, then by candidates."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from prepablate_engine.learners.base import Answers, Subsets
from prepablate_engine.learners.scoring import Scored, Scoring
from prepablate_engine.runner.batch import Batch
from prepablate_engine.runner.tasks import LabelShare, SessionKey


class LabelJoin:
    """Joins the decision values of sessions that make the same fits for different labels."""

    def __init__(self, fits: list[int], keys: list[SessionKey], scoring: Scoring) -> None:
        self._fits = fits
        self._scoring = scoring
        self._unjoined: dict[SessionKey, list[tuple[np.ndarray, bool, float]]] = {
            key: [] for key in keys
        }

    def add(self, key: SessionKey, share: LabelShare) -> tuple[list[int], Scored] | None:
        """Return the fits that now have all their labels, if there are any."""
        answers = share.answers
        assert answers.values is not None
        self._unjoined[key] += zip(answers.values, answers.converged, share.seconds, strict=True)
        if not (whole := min(map(len, self._unjoined.values()))):
            return None
        labels = sum(len(each.labels) for each in self._unjoined)
        values = np.empty((whole, labels, answers.values.shape[2]))
        converged, seconds = np.ones(whole, dtype=bool), np.zeros(whole)
        for each, unjoined in self._unjoined.items():
            for fit, (its_values, its_converged, its_seconds) in enumerate(unjoined[:whole]):
                values[fit, each.labels] = its_values
                converged[fit] &= its_converged
                seconds[fit] += its_seconds
            del unjoined[:whole]
        fits, self._fits = self._fits[:whole], self._fits[whole:]
        return fits, self._scoring.score(Answers(converged, values), seconds)


@dataclass(eq=False)
class Assignment:
    """Fits that one session is to make in order, one task after another."""

    batch: Batch
    key: SessionKey
    fits: list[int]
    join: LabelJoin | None = None
    place: int | None = None
    """Which of the job's workers has the session. `None` if any of them will do."""
    losses: int = 0
    """Workers that have died on it since it last got anywhere."""


def divide(batches: Sequence[Batch], workers: int, *, by_fold: bool) -> list[Assignment]:
    """The same number of workers gives the same keys in every round, so sessions stay warm.

    Assignments with nothing to do are included, so that their sessions are kept. `by_fold` is for
    workers that have no room for a session of every fold.
    """
    if shares_work := batches[0].setup.learner.shares_work:
        parts = _parts_of_a_fold(batches, workers)
        assignments = [each for batch in batches for each in _by_session(batch, parts)]
    else:
        assignments = [each for batch in batches for each in _one_by_one(batch)]
    places = {key: place for place, key in enumerate(dict.fromkeys(a.key for a in assignments))}
    if shares_work:
        for each in assignments:
            each.place = places[each.key]
    return sorted(assignments, key=lambda each: places[each.key]) if by_fold else assignments


def _one_by_one(batch: Batch) -> Iterator[Assignment]:
    """Fit by fit, so that each is whole, and can be shown, as early as possible."""
    keys = [_key(batch, at, range(len(fold.labels))) for at, fold in enumerate(batch.split.folds)]
    pairs = sorted((fit, fold) for fold, fits in enumerate(batch.missing) for fit in fits)
    return (Assignment(batch, keys[fold], [fit]) for fit, fold in pairs)


def _key(batch: Batch, fold: int, labels: Sequence[int], stripe: int = 0) -> SessionKey:
    return SessionKey(*batch.session_name, fold, tuple(labels), stripe)


def _parts_of_a_fold(batches: Sequence[Batch], workers: int) -> int:
    """The fewest with which the folds go evenly into the workers."""
    folds = sum({batch.session_name: len(batch.missing) for batch in batches}.values())
    if batches[0].subsets.sizes is not None or folds >= 5 * workers:
        return 1
    # Each part repeats its fold's preparation, so stop at about two parts a worker.
    return min(workers // math.gcd(workers, folds), max(2, math.ceil(2 * workers / folds)))


def _by_session(batch: Batch, parts: int) -> Iterator[Assignment]:
    """Each fold in about `parts` parts: by its labels as far as they go, then by candidates."""
    for fold, fits in enumerate(batch.missing):
        shares = batch.setup.learner.label_shares(batch.split.folds[fold].label_counts, parts)
        stripes = max(parts // len(shares), 1)
        stripe_of_fit = _changed_set(batch.subsets) % stripes
        for stripe in range(stripes):
            own = [fit for fit in fits if stripe_of_fit[fit] == stripe]
            keys = [_key(batch, fold, share.tolist(), stripe) for share in shares]
            join = None
            if len(keys) > 1:
                join = LabelJoin(own, keys, batch.setup.scoring(batch.split, fold))
            for key in keys:
                yield Assignment(batch, key, own, join)


def _changed_set(subsets: Subsets) -> np.ndarray:
    """A number for each fit that is the same for one candidate in every round."""
    if subsets.base is None or subsets.shuffled is not None:
        return np.arange(len(subsets))
    return (subsets.masks != subsets.base).argmax(axis=1)

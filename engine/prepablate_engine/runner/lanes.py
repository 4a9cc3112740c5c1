"""Splitting a batch over a run's workers: by fold, then by labels, then by candidates."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prepablate_engine.learners.answers import Scored, score_answers
from prepablate_engine.learners.base import Answers, Subsets
from prepablate_engine.planning.run import RunPlan
from prepablate_engine.runner.tasks import LabelShare, Seat
from prepablate_engine.search.strategies import Work


class LabelJoin:
    """Joins the decision values of lanes that make the same fits for different labels."""

    def __init__(self, fits: list[int], seats: list[Seat], needs_values: bool) -> None:
        self._fits = fits
        self._needs_values = needs_values
        self._unjoined: dict[Seat, list[tuple[np.ndarray, bool, float]]] = {s: [] for s in seats}

    def add(self, seat: Seat, share: LabelShare) -> tuple[list[int], Scored] | None:
        """Return the fits that now have all their labels, if there are any."""
        answers = share.answers
        assert answers.values is not None
        self._unjoined[seat] += zip(answers.values, answers.converged, share.seconds, strict=True)
        if not (count := min(map(len, self._unjoined.values()))):
            return None
        labels = sum(len(each.labels) for each in self._unjoined)
        values = np.empty((count, labels, answers.values.shape[2]))
        converged, seconds = np.ones(count, dtype=bool), np.zeros(count)
        for each, unjoined in self._unjoined.items():
            for fit, (its_values, its_converged, its_seconds) in enumerate(unjoined[:count]):
                values[fit, each.labels] = its_values
                converged[fit] &= its_converged
                seconds[fit] += its_seconds
            del unjoined[:count]
        fits, self._fits = self._fits[:count], self._fits[count:]
        return fits, score_answers(Answers(converged, values), seconds, self._needs_values)


@dataclass
class Lane:
    """Fits to be made in order, one task after another."""

    seat: Seat
    fits: list[int]
    place: int | None
    """Which of the run's workers has this seat's session. `None` if any of them will do."""
    join: LabelJoin | None = None
    losses: int = 0
    """Workers that have died on it since it last got anywhere."""


def split(plan: RunPlan, work: Work, workers: int) -> list[Lane]:
    """The same number of workers gives the same seats in every round, so sessions stay warm.

    Lanes with nothing to do are included, to keep their seats.
    """
    if plan.learner.shares_work:
        return list(_standing_lanes(plan, work, workers))
    seats = {f: Seat(f, tuple(range(len(plan.splits.fold(f).labels)))) for f in work.missing}
    # Fit by fit, so that each is whole, and can be shown, as early as possible.
    pairs = sorted((fit, fold) for fold, fits in work.missing.items() for fit in fits)
    return [Lane(seats[fold], [fit], None) for fit, fold in pairs]


def _standing_lanes(plan: RunPlan, work: Work, workers: int) -> Iterator[Lane]:
    # The fewest parts per fold with which the lanes go evenly into the workers.
    parts = workers // math.gcd(workers, len(work.missing)) if work.subsets.sizes is None else 1
    # Each part repeats its fold's set-up, so stop at about two lanes a worker.
    parts = min(parts, max(2, math.ceil(2 * workers / len(work.missing))))
    place = 0
    for fold, fits in work.missing.items():
        shares = plan.learner.label_shares(plan.splits.fold(fold).label_counts, parts)
        stripes = parts // len(shares)
        stripe_of_fit = _changed_set(work.subsets) % stripes
        for stripe in range(stripes):
            own = [fit for fit in fits if stripe_of_fit[fit] == stripe]
            seats = [Seat(fold, tuple(share.tolist()), stripe) for share in shares]
            join = LabelJoin(own, seats, plan.metric.needs_values) if len(seats) > 1 else None
            for seat in seats:
                yield Lane(seat, own, place, join)
                place += 1


def _changed_set(subsets: Subsets) -> np.ndarray:
    """A number for each fit that is the same for one candidate in every round."""
    if subsets.base is None:
        return np.arange(len(subsets))
    return (subsets.masks != subsets.base).argmax(axis=1)

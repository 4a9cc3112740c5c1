"""Asking all of a study's datasets for the same subsets, and pooling what they answer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from prepablate_engine.arrays import Floats
from prepablate_engine.planning.setup import Setup
from prepablate_engine.search.trials import SELECTION, SearchSpace, Steps, Subset, Trial, Trials
from prepablate_store.records import FitRecord

Sets = Collection[str]
"""A subset by its sets' names. The pinned sets go without saying."""


@dataclass(frozen=True)
class Results:
    """The fits of some subsets, as arrays of (datasets, subsets)."""

    losses: Floats
    scores: Floats
    shares: Floats
    """Each dataset's share of the scored instances."""

    @classmethod
    def of(cls, fits: Sequence[Sequence[FitRecord]]) -> Self:
        instances = np.array([own[0].scored for own in fits])
        return cls(
            np.array([[fit.loss for fit in own] for own in fits], dtype=float),
            np.array([[_score(fit) for fit in own] for own in fits], dtype=float),
            instances / instances.sum(),
        )

    @property
    def loss(self) -> Floats:
        return self.shares @ self.losses

    @property
    def score(self) -> Floats:
        """Over the datasets for which the metric is defined."""
        defined = np.isfinite(self.scores).all(axis=1)
        if not defined.any():
            return np.zeros(self.scores.shape[1])
        return np.average(self.scores[defined], axis=0, weights=self.shares[defined])


def _score(fit: FitRecord) -> float | None:
    """A scorer that looks into the estimator has nothing to say of a fit without features."""
    return 0.0 if fit.score is None and not fit.distinct_features else fit.score


class Pool:
    """The datasets of one study under one grouping."""

    def __init__(self, setups: Sequence[Setup]) -> None:
        self.setups = setups
        self.spaces = [setup.space() for setup in setups]
        self.sets = sorted({name for space in self.spaces for name in space.ranked})

    def having(self, split: str) -> list[tuple[Setup, SearchSpace]]:
        """A small dataset may have too few instances or groups for a part of that number."""
        pairs = zip(self.setups, self.spaces, strict=True)
        return [(setup, space) for setup, space in pairs if setup.has_split(split)]

    def fit(self, subsets: Sequence[Sets], split: str = SELECTION) -> Steps[Results]:
        wanted = [
            Trials(space, [Trial(bits(space, sets), "check") for sets in subsets], split)
            for _, space in self.having(split)
        ]
        return Results.of((yield wanted))

    def fit_with_copy(self, others: Sets, name: str, shuffle: int) -> Steps[Results]:
        """The one fit of `others` and a shuffled copy of the set `name`."""
        wanted = []
        for setup, space in self.having(SELECTION):
            trial, split = Trial(bits(space, others), "check"), SELECTION
            if name in space.ranked:
                trial = Trial(bits(space, others), "check", shuffled=name)
                split = setup.shuffle(SELECTION, shuffle)
            wanted.append(Trials(space, [trial], split))
        return Results.of((yield wanted))

    def fit_changes(self, base: Sets, changed: Sequence[str], split: str) -> Steps[Results]:
        """Fit `base` without each of `changed` or, if it lacks that set, with it."""
        wanted = []
        for _, space in self.having(split):
            start = bits(space, base)
            subsets = [start ^ space.bits.get(name, 0) for name in changed]
            wanted.append(Trials(space, [Trial(s, "check") for s in subsets], split, base=start))
        return Results.of((yield wanted))


def bits(space: SearchSpace, sets: Sets) -> Subset:
    return space.subset(sets) | space.pinned

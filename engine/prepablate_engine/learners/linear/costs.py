"""Estimates of time and memory. They choose among exact methods, so an error only costs time."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from prepablate_engine.arrays import Floats

MAX_GRAM_BYTES = 400 << 20
MAX_FACTORISED = 4000
"""The most unknowns for which a system is solved directly."""
CHUNK_BYTES = 8 << 20
"""The most of a tall table that is copied at a time."""
CACHE_BYTES = 512 << 10
CYCLES_A_BATCH = 1e9
"""Fits that are made one after another are handed over about this often."""


class Budget(NamedTuple):
    """The bytes for the fits that are being solved, and for a round's remembered slack."""

    batch: int
    warm_starts: int


WIDE_BUDGET = Budget(80 << 20, 64 << 20)
# Newton's method gains less from large batches and from good guesses.
TALL_BUDGET = Budget(32 << 20, 8 << 20)


def is_tall(rows: int, columns: int) -> bool:
    return columns <= min(rows, MAX_FACTORISED)


def label_blocks(labels: int, instances: int) -> list[slice]:
    """As many labels at a time as one fit has room for."""
    size = max(1, WIDE_BUDGET.batch // (8 * instances))
    return [slice(first, first + size) for first in range(0, labels, size)]


def expected_supports(label_counts: ArrayLike, instances: float) -> Floats:
    """Before any fit: the smaller side of each label, and as many rows of the other."""
    counts = np.asarray(label_counts, dtype=float)
    return np.minimum(instances, 8 * np.minimum(counts, instances - counts) ** 0.8 + 40)


def label_costs(label_counts: ArrayLike) -> Floats:
    """The relative cost of each label's problem, from the training instances of each."""
    instances = float(np.sum(label_counts))
    supports = expected_supports(label_counts, instances)
    return supports * (supports + instances / 3)


def memory_needed(train: int, test: int, nonzeros: int, sets: int, labels: int) -> int:
    """A rough upper estimate of one solver's peak, in bytes."""
    batch = min(8 * sets * labels * (train + test), WIDE_BUDGET.batch)
    gram = 4 * train * (train + test)
    return (100 << 20) + 40 * nonzeros + 3 * batch + 4 * gram * (gram <= MAX_GRAM_BYTES)


def fits_in_a_batch(cycles: Floats, least: int) -> int:
    return max(least, int(np.searchsorted(np.cumsum(cycles), CYCLES_A_BATCH)))


def newton_cycles(rows: int, columns: Floats, entries: Floats) -> Floats:
    """Of one label's fit, with the interpreter's share."""
    unknowns = np.minimum(columns, rows)
    return 5 * (3e5 + 6 * entries + unknowns**3 / 12) + entries**2 / np.maximum(columns, rows)


def factorising(supports: NDArray[Any], working: NDArray[Any]) -> float:
    return float((working**2 * (supports / 20 + 10)).sum())


def certifying(working: NDArray[Any], instances: int) -> Floats:
    """For one candidate and each label, with the two residuals that come before."""
    return working * (instances + 2 * working) / 4.5 + 20 * instances


@dataclass(frozen=True)
class Workload:
    """Some subsets of sparse data. Costs are in CPU cycles, for all the labels of each subset."""

    training: int
    instances: int
    supports: Floats
    """Of each label, in a recent fit."""
    near: Floats
    """The rows that may be on each label's support."""
    usual_stiffness: float
    """Of the recent fit."""
    entries: Floats
    columns: Floats
    shared_columns: Floats
    stiffness: Floats
    """The mean squared norm of a row, over the part of K + λI that it shares with no other."""

    @property
    def epochs(self) -> Floats:
        return 45 * (1 + self.stiffness) ** 0.3

    def on_rows(self, epochs: Floats, passes: float) -> Floats:
        """`passes` is how many groups of 16 lanes a subset takes up."""
        an_entry = np.where(self.shared_columns * 64 < CACHE_BYTES, 6, 7)
        epoch = self.training * (an_entry * self.entries / self.instances + 80)
        return (epochs + 5) * epoch * passes

    def on_gram(self, epochs: Floats, building: Floats) -> Floats:
        # A subset that explains little leaves most rows on the support.
        growth = ((1 + self.usual_stiffness) / (0.01 + self.stiffness)) ** 0.3
        supports = np.minimum(self.training, growth[:, None] * self.supports)
        epoch = (supports * (supports * (0.25 + supports / 5000) + 40)).sum(axis=1)
        checks = (supports * self.instances * 1.5 + 3e5).sum(axis=1)
        first_epochs = 3 * (self.near**2).sum()
        return building + first_epochs + (0.7 * epochs + 10) * epoch + checks

    @property
    def by_newton(self) -> Floats:
        return len(self.supports) * 6 * newton_cycles(self.training, self.columns, self.entries)

    def as_neighbours(self, count: int) -> float:
        """For `count` subsets together."""
        working = 1.1 * self.near + 16
        each = 10 * working * (self.supports / 10 + 50) + certifying(working, self.instances)
        return factorising(self.supports, working) + count * float(each.sum())

"""Estimates of time and memory. They choose among exact methods, so an error only costs time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from prepablate_engine.svm.batch import Floats

MAX_GRAM_BYTES = 400 << 20
MAX_BATCH_BYTES = 80 << 20
CYCLES_A_BATCH = 1e9
"""Fits that are made one after another are handed over about this often."""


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
    batch = min(8 * sets * labels * (train + test), MAX_BATCH_BYTES)
    gram = 4 * train * (train + test)
    return (100 << 20) + 40 * nonzeros + 3 * batch + 4 * gram * (gram <= MAX_GRAM_BYTES)


def fits_in_a_batch(cycles: Floats, least: int) -> int:
    return max(least, int(np.searchsorted(np.cumsum(cycles), CYCLES_A_BATCH)))


def newton_cycles(rows: int, columns: Floats, entries: Floats) -> Floats:
    """Of one label's fit, with the interpreter's share."""
    unknowns = np.minimum(columns, rows)
    return 5 * (3e5 + 6 * entries + unknowns**3 / 12) + entries**2 / np.maximum(columns, rows)


@dataclass(frozen=True)
class Workload:
    """Some subsets of sparse data. Costs are in CPU cycles, for all the labels of each subset."""

    training: int
    instances: int
    supports: Floats
    """Of each label, in a recent fit."""
    entries: Floats
    columns: Floats
    stiffness: Floats
    """A row's mean squared norm over λ."""

    @property
    def epochs(self) -> Floats:
        return 20 * np.sqrt(1 + self.stiffness)

    @property
    def on_rows(self) -> Floats:
        epoch = 6 * self.entries * self.training / self.instances + 120 * self.training
        return (self.epochs + 15) * epoch * len(self.supports) / 16

    def on_gram(self, building: Floats) -> Floats:
        # A subset that explains little leaves most rows on the support.
        growth = 1 + 1 / np.maximum(self.stiffness, 1e-3)
        supports = np.minimum(self.training, growth[:, None] * self.supports)
        epoch = (supports * (supports / 6 + 40)).sum(axis=1)
        return building + (self.epochs + 40) * epoch + supports.sum(axis=1) * self.instances

    @property
    def by_newton(self) -> Floats:
        return len(self.supports) * 2 * newton_cycles(self.training, self.columns, self.entries)

    def as_neighbours(self, count: int) -> float:
        """For `count` subsets together."""
        working = 1.3 * self.supports + 16
        factorising = self.supports * working**2 / 20 + 5 * working**2
        each = working * (1.5 * working + self.instances / 6 + 150) + 10 * self.instances
        return float(factorising.sum() + count * each.sum())

"""Estimates of time and memory. docs/solver.md says how to recalibrate them.

Those of time choose among exact methods, so an error in one never changes a result.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from prepablate_engine.arrays import Floats

MAX_GRAM_BYTES = 400 << 20
MAX_FACTORISED = 4000
"""The most unknowns for which a system is solved directly."""
MAX_BATCHED = 400
"""The most unknowns for which each fit of a batch has an inverse Hessian of its own."""
MAX_BATCHED_TARGETS = 4_000_000
"""The most rows times labels whose signs and costs are all kept."""
MAX_SHORT_ROWS = 128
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


def is_tall(rows: int, columns: int, entries: int) -> bool:
    """Whether the data is best held densely and left to Newton's method."""
    return columns <= min(rows, MAX_FACTORISED) and 2 * entries >= rows * columns


def is_short(training: int, instances: int, sets: int) -> bool:
    """Whether sparse data is best solved directly, from a Gram matrix for each set."""
    return training <= MAX_SHORT_ROWS and 8 * sets * training * instances <= CHUNK_BYTES


def batched_fits(rows: int, widths: NDArray[Any], problems: int, outputs: int) -> int:
    """How many fits of these widths to solve together, each being `problems` of `outputs`."""
    unknowns = outputs * np.maximum.accumulate(widths).astype(float)
    cycles = problems * (rows * (100 * outputs + 4 * unknowns) + unknowns**3)
    room = 8 * (4 * unknowns**2 + problems * outputs * rows / 4) * np.arange(1, len(widths) + 1)
    return max(1, min(fits_in_a_batch(cycles, 4), int(np.searchsorted(room, TALL_BUDGET.batch))))


def label_blocks(labels: int, instances: int) -> list[slice]:
    """As many labels at a time as one fit has room for."""
    size = max(1, WIDE_BUDGET.batch // (8 * instances))
    return [slice(first, first + size) for first in range(0, labels, size)]


def expected_supports(label_counts: ArrayLike, instances: float) -> Floats:
    """Each label's support before any fit is known, which grows with the label's smaller side."""
    counts = np.asarray(label_counts, dtype=float)
    return np.minimum(instances, 8 * np.minimum(counts, instances - counts) ** 0.8 + 40)


def label_costs(label_counts: ArrayLike) -> Floats:
    """The relative cost of each label's problem, from the training instances of each."""
    instances = float(np.sum(label_counts))
    supports = expected_supports(label_counts, instances)
    return supports * (supports + instances / 3)


def memory_needed(train: int, test: int, columns: int, entries: int, sets: int, labels: int) -> int:
    """An upper estimate of the peak bytes of one solver and its copy of the data."""
    instances, problems = train + test, labels if labels > 2 else 1
    tall = is_tall(train, columns, entries)
    budget, one_fit = TALL_BUDGET if tall else WIDE_BUDGET, 8 * problems * instances
    if one_fit > WIDE_BUDGET.batch:
        # A block of labels, the decision values and a copy for scoring, and the supports.
        fits = 3 * WIDE_BUDGET.batch + 16 * labels * test + problems * train // 8
    else:
        batch = min(sets * one_fit, max(budget.batch, one_fit))
        fits = 2 * batch + 2 * min(sets * one_fit // 2, budget.warm_starts) + 3 * one_fit
    if tall:
        data = 8 * (columns + 1) * instances
        # Adding the intercept's column, or taking half of the columns, makes a passing copy.
        working = data // 2 + 64 * train + 24 * columns**2 + 3 * min(data, CHUNK_BYTES)
        return data + max(data, fits + working)
    # A round's subsets are handled as floats, and each set has a pattern for every row.
    fits += sets * (32 * sets + 8 * instances)
    gram = 4 * train * instances
    matrices = 4 * gram if gram <= MAX_GRAM_BYTES else 0
    hessians = 24 * min(columns, train, MAX_FACTORISED) ** 2
    if is_short(train, instances, sets):
        fits += 32 * sets * train * instances
    # Descent on the rows keeps about a dozen numbers for each row in each of its 16 lanes.
    return 64 * entries + 1600 * instances + 100 * columns + fits + max(matrices, hessians)


def keeping_gram_pays(rows: int, entries: int) -> bool:
    """With fewer entries than this, descent on the rows is the faster."""
    return 4 * rows**2 <= min(MAX_GRAM_BYTES, 128 * entries)


def fits_in_a_batch(cycles: Floats, least: int) -> int:
    """How many fits to make before handing them over, given the cycles of each."""
    return max(least, int(np.searchsorted(np.cumsum(cycles), CYCLES_A_BATCH)))


def newton_cycles(rows: int, columns: Floats, entries: Floats) -> Floats:
    """The cycles of one label's fit, of which 3e5 a step are the interpreter's."""
    unknowns = np.minimum(columns, rows)
    return 5 * (3e5 + 6 * entries + unknowns**3 / 12) + entries**2 / np.maximum(columns, rows)


def factorising(supports: NDArray[Any], working: NDArray[Any]) -> float:
    """The cycles to gather and sweep every label's system."""
    return float((working**2 * (supports / 20 + 10)).sum())


def certifying(working: NDArray[Any], instances: int) -> Floats:
    """The cycles to certify one candidate on each label, with the two residuals before that."""
    return working * (instances + 2 * working) / 4.5 + 20 * instances


@dataclass(frozen=True)
class Workload:
    """Some subsets of sparse data. Costs are in CPU cycles, for all the labels of each subset."""

    training: int
    instances: int
    supports: Floats
    """The size of each label's support in a recent fit."""
    near: Floats
    """The rows that may be on each label's support."""
    usual_stiffness: float
    """The `stiffness` of that recent fit."""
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

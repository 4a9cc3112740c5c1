"""Paired tests, and their correction for being many."""

import numpy as np
from scipy import special

from prepablate_engine.arrays import Floats

LEVEL = 0.05
LARGEST_EXACT_SAMPLE = 200
# Unequal differences are counted in these parts of the largest. The test of the rounded
# differences is still exact, and small whole multiples lose nothing.
RESOLUTION = 120


def sign_flip_p(differences: Floats) -> float:
    """How often random signs would give a sum as far from 0. No difference may be 0."""
    sizes, count = np.abs(differences), len(differences)
    if count == 0:
        return 1.0
    steps = np.maximum(1, np.rint(sizes / sizes.max() * RESOLUTION)).astype(np.int64)
    steps //= np.gcd.reduce(steps)
    smaller_side = int(min(steps[differences > 0].sum(), steps[differences < 0].sum()))
    if steps.max() == 1:
        # McNemar's exact test.
        tail = special.bdtr(smaller_side, count, 0.5)
    elif count <= LARGEST_EXACT_SAMPLE:
        chances = np.zeros(smaller_side + 1)
        chances[0] = 0.5**count
        for step in steps:
            chances[step:] += chances[:-step]
        tail = chances.sum()
    else:
        tail = special.ndtr((sizes.min() - abs(differences.sum())) / np.linalg.norm(differences))
    return min(1.0, 2 * float(tail))


def with_more_variance(p_values: Floats, factor: float) -> Floats:
    """Two-sided p-values as they are if the statistic's variance is `factor` times as large."""
    return 2 * special.ndtr(special.ndtri(p_values / 2) / factor**0.5)


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty_like(p_values)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def t_quantile(units: int) -> float:
    """The standard errors to each side of a 95% interval for the mean of `units` values."""
    return float(special.stdtrit(units - 1, 1 - LEVEL / 2))

"""Holding each set's gain against the gains of its shuffled copies, for many sets at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prepablate_engine.arrays import Floats

POOLED_DRAWS = 1999
# Gains that differ by less are the same but for the solver's error.
ROUNDING = 1e-7


@dataclass(frozen=True)
class Gains:
    """What sets gained, in each dataset and by each shuffle."""

    table: Floats
    """(datasets, 1 + shuffles, sets): first the gain of the set itself."""
    shares: Floats

    @cached_property
    def real(self) -> Floats:
        return self.shares @ self.table[:, 0]

    @cached_property
    def chance(self) -> Floats:
        """What a shuffled copy gains on average. It is usually a loss."""
        return self.shares @ self.table[:, 1:].mean(axis=1)

    @cached_property
    def deviation(self) -> Floats:
        """Of a shuffled copy's gain."""
        return np.sqrt(self.shares**2 @ self.table[:, 1:].var(axis=1, ddof=1))

    @cached_property
    def spread(self) -> Floats:
        """Like `deviation`, but with the real gain counted in, so that no version is special."""
        return np.sqrt(self.shares**2 @ self.table.var(axis=1))

    def beyond_chance(self, deviations: float) -> Floats:
        """The gain that lies so far above a shuffled copy's, and above zero in any case."""
        return np.maximum(self.chance + deviations * self.deviation, 0)

    def standardised(self, least_spread: float = 0) -> Floats:
        """(draws, sets): the real gains, then gains that would be as likely if no set mattered.

        Each draw takes from every dataset one of its shuffles, or its real gains, so a few
        shuffles of many datasets make many draws. Sets differ in size, and so each is measured in
        its own standard deviations, or in `least_spread` if that is more.
        """
        datasets, versions, _ = self.table.shape
        picks = np.arange(versions)[None]
        if datasets > 1:
            picks = np.random.default_rng(0).integers(versions, size=(datasets, 1 + POOLED_DRAWS))
            picks[:, 0] = 0
        centred = (self.table - self.table.mean(axis=1, keepdims=True)) * self.shares[:, None, None]
        draws = sum(own[picked] for own, picked in zip(centred, picks, strict=True))
        spread = np.maximum(self.spread, least_spread)
        varies = spread > ROUNDING * abs(self.table).max(initial=0)
        return np.divide(draws, spread, out=np.zeros_like(draws), where=varies)


def family_p_values(standardised: Floats) -> Floats:
    """For each column, how often chance gives as much in any column that is still in doubt.

    This is Westfall and Young's step-down test of the maximum, so the chance that any column is
    wrongly at or under a level is at most that level.
    """
    order = standardised[0].argsort()
    most_by_chance = np.maximum.accumulate(standardised[:, order], axis=1)
    raw = (most_by_chance >= standardised[0, order] - ROUNDING).mean(axis=0)
    p_values = np.empty_like(raw)
    p_values[order] = np.maximum.accumulate(raw[::-1])[::-1]
    return p_values

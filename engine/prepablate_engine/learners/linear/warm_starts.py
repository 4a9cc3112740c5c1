"""Guessing a fit's slack from the fits that came before it. A bad guess only costs time."""

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats, Masks
from prepablate_engine.learners.linear.fits import SubsetFits

Slack = NDArray[np.float32]

COLD_DOUBT = 0.15
LEAST_DOUBT = 0.01
DOUBT_PER_STEP = 0.3


class WarmStarts:
    """Remembers the fits of this round and of the last, by their subsets."""

    def __init__(self, start: Floats | None, round_bytes: int) -> None:
        self._start: Slack = np.asarray(1 if start is None else start, np.float32)
        self._round_bytes = round_bytes
        self._known: dict[bytes, Slack] = {}
        self._earlier: dict[bytes, Slack] = {}
        self._base: Masks | None = None
        self._step: tuple[Masks, Slack] | None = None
        """The sets by which the base last changed, and what that did to the slack."""

    def knows(self, subset: Masks) -> bool:
        return subset.tobytes() in self._known

    def start_round(self, base: Masks) -> None:
        """Guess from `base` from now on. Its own fit must have been remembered."""
        if self._base is None or (base != self._base).any():
            slack = self._known[base.tobytes()]
            self._step = None if self._base is None else (base ^ self._base, slack - self._start)
            self._earlier, self._known = self._known, {base.tobytes(): slack}
            self._base, self._start = base.copy(), slack

    def guess(self, batch: SubsetFits, in_round: bool) -> Floats:
        """Fill in the slack, and return for each label how far off it is likely to be.

        A candidate is expected to move from its place in the last round as the base did.
        """
        cold = np.full(batch.solved.shape[1], COLD_DOUBT)
        if self._step is None or not in_round:
            batch.slack[:] = self._start
            return cold
        changed, step = self._step
        before = [self._earlier.get(subset.tobytes()) for subset in batch.subsets ^ changed]
        for slack, earlier in zip(batch.slack, before, strict=True):
            slack[:] = self._start if earlier is None else earlier + step
        if any(earlier is None for earlier in before):
            return cold
        return LEAST_DOUBT + DOUBT_PER_STEP * abs(step).max(axis=1)

    def remember(self, batch: SubsetFits) -> None:
        for subset, slack, converged in zip(
            batch.subsets, batch.slack, batch.converged, strict=True
        ):
            found = slack.astype(np.float32) if converged else np.ones(slack.shape, np.float32)
            # The first entry is the base, which has to stay.
            if len(self._known) > 1 and len(self._known) * found.nbytes >= self._round_bytes:
                self._known.popitem()
            self._known[subset.tobytes()] = found
        if self._base is None:
            self._start = next(iter(self._known.values()))

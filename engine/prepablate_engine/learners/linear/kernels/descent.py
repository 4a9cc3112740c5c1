"""What both forms of dual coordinate descent share: the step, the order and the momentum.

Each form has a kernel that finds the residual in double precision, which decides whether the fit
is done, and one that reduces it in single precision on the rows near the margin.
"""

from typing import NamedTuple

import numpy as np

from prepablate_engine.learners.compiling import Array, inlined, routine
from prepablate_engine.learners.linear.kernels.lanes import (
    LANES,
    AnyLanes,
    load,
    store,
)

# The entries of a pace: the highest momentum allowed, the least squared residual so far, and the
# squared residual when progress was last judged.
CEILING, LEAST, LAST_LOOK = range(3)


class Descent(NamedTuple):
    """The problem of one label or, with lanes as the last axis of each array, of 16."""

    y: Array
    alpha: Array
    residual: Array
    ridges: Array
    """λ over each row's cost."""
    least_ridge: float
    momentum: Array
    """A single number, in an array so that it carries over from one refinement to the next."""


@inlined
def relaxed_step(norm: AnyLanes, ridge: AnyLanes) -> AnyLanes:
    """The step size, lengthened by up to 15% where the row's norm outweighs its ridge."""
    share = norm / (norm + ridge)
    return (1 + 0.15 * share * share) / (norm + ridge)


@routine
def start_pace(problem: Descent, norms: float, squared_norms: float) -> Array:
    """Cap the momentum at Nesterov's value for the worst condition number that K + λI can have."""
    root = np.sqrt(1 + 2 * squared_norms / (norms + problem.least_ridge) / problem.least_ridge)
    pace = np.full(3, np.inf)
    pace[CEILING] = min((root - 1) / (root + 1), 0.95)
    problem.momentum[0] = min(problem.momentum[0], pace[CEILING])
    return pace


@routine
def next_momentum(problem: Descent, pace: Array, squares: float, epoch: int) -> float:
    """Raise the momentum while progress is slow for it, and lower it if the residual grows."""
    momentum = problem.momentum[0]
    if epoch % 4 == 0:
        progress = 1 - (squares / pace[LAST_LOOK]) ** (1 / 8)
        if progress < 0.35 * (1 - momentum):
            momentum = min(pace[CEILING], 1 - 0.75 * (1 - momentum))
        pace[LAST_LOOK] = squares
    if squares > 4 * pace[LEAST]:
        momentum, pace[LEAST] = 0.95 * momentum, squares
        pace[CEILING] *= 0.98
    problem.momentum[0], pace[LEAST] = momentum, min(pace[LEAST], squares)
    return momentum


@routine
def extrapolate(current: Array, previous: Array, momentum: float) -> None:
    for at in range(current.size // LANES):
        now = load(current, at)
        store(current, at, now + (now - load(previous, at)) * momentum)
        store(previous, at, now)


@routine
def shuffle(order: Array, seed: int) -> None:
    """With a generator of its own, so that a fit never depends on what ran before it."""
    state = np.uint64(seed) * np.uint64(0x9E3779B97F4A7C15)
    for i in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        j = (state >> np.uint64(32)) * np.uint64(i + 1) >> np.uint64(32)
        order[i], order[j] = order[j], order[i]

"""Coordinate descent for one label, on a Gram matrix."""

import numpy as np

from prepablate_engine.learners.compiling import Array, kernel
from prepablate_engine.learners.linear.kernels.descent import (
    Descent,
    extrapolate,
    next_momentum,
    relaxed_step,
    shuffle,
    start_pace,
)
from prepablate_engine.learners.linear.kernels.lanes import (
    LANES,
    aligned,
    fill,
    load,
    padded,
    prefetch,
    store,
)
from prepablate_engine.learners.linear.kernels.panels import add_rows, select


@kernel
def check_on_gram(gram: Array, problem: Descent, passing: float, fit: Array) -> float:
    """Fill in a row of `SubsetFits.table`, and return the squared residual."""
    y, alpha, residual, ridges, _, _ = problem
    support, duals, count = np.empty(len(y), np.int64), np.empty(len(y)), 0
    for i in range(len(y)):
        support[count], duals[count] = i, y[i] * alpha[i]
        count += alpha[i] > 0
    fill(fit, 0.0)
    training_panels = padded(len(y)) // LANES
    add_rows(gram[:training_panels], support[:count], duals, fit)
    squares = 0.0
    for i in range(len(y)):
        residual[i] = 1 - y[i] * fit[i] - ridges[i] * alpha[i]
        squares += 0 if alpha[i] == 0 and residual[i] <= 0 else residual[i] ** 2
        fit[i] = ridges[i] * alpha[i] if alpha[i] > 0 else residual[i]
    if squares <= passing:
        add_rows(gram[training_panels:], support[:count], duals, fit[training_panels * LANES :])
    return squares


@kernel
def gather_block(gram: Array, working: Array, block: Array) -> None:
    select(gram, working, block, 1, len(block) // LANES)


@kernel
def relax_on_block(block: Array, working: Array, problem: Descent, goal: float, epochs: int) -> int:
    """Improve `alpha` on the working rows, and return the epochs that are left."""
    y, alpha, exact, ridges, _, _ = problem
    size, width = len(block), len(block) // LANES
    vectors = aligned(8 * size, np.float32).reshape(8, size)
    fill(vectors, 0.0)
    # Momentum moves the residual and the change alike, so they lie together.
    current, previous = vectors[:2], vectors[2:4]
    residual, change = current[0], current[1]
    signs, start, steps, ridge = vectors[4], vectors[5], vectors[6], vectors[7]
    order, norms, squared_norms = np.empty(len(working), np.uint32), 0.0, 0.0
    for a, i in enumerate(working):
        order[a], signs[a], start[a], ridge[a] = a, y[i], alpha[i], ridges[i]
        steps[a] = relaxed_step(block[a, a], ridges[i])
        residual[a] = previous[0, a] = y[i] * exact[i]
        norms, squared_norms = norms + block[a, a], squared_norms + block[a, a] ** 2
    pace = start_pace(problem, norms, squared_norms)
    while True:
        epochs, squares = epochs - 1, 0.0
        shuffle(order, epochs)
        for turn in range(len(order)):
            a = order[turn]
            own = signs[a] * residual[a] - ridge[a] * change[a]
            moved = max(change[a] + steps[a] * own, -start[a])
            if moved != change[a]:
                step, change[a] = (moved - change[a]) * signs[a], moved
                squares += (step / steps[a]) ** 2
                upcoming = order[min(turn + 1, len(order) - 1)]
                for j in range(width):
                    prefetch(block, upcoming * width + j)
                    store(residual, j, load(residual, j) - load(block, a * width + j) * step)
        if not (squares > goal and epochs > 0):
            break
        extrapolate(current, previous, next_momentum(problem, pace, squares, epochs))
    for a, i in enumerate(working):
        alpha[i] = 0 if change[a] <= -start[a] else max(alpha[i] + change[a], 0)
    return epochs

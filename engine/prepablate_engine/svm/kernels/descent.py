"""Dual coordinate descent with momentum, on a Gram matrix and on sparse rows.

Each kernel makes one refinement: it finds the residual in double precision, which
decides whether the fit is done, or reduces it in single precision on the rows near the margin.
"""

from typing import NamedTuple

import numpy as np

from prepablate_engine.compiling import Array, inlined, kernel, routine
from prepablate_engine.svm.kernels.lanes import (
    LANES,
    AnyLanes,
    aligned,
    fill,
    like,
    load,
    padded,
    prefetch,
    store,
    total,
    where,
)
from prepablate_engine.svm.kernels.panels import add_rows, select
from prepablate_engine.svm.kernels.sparse import Rows, dot


class Descent(NamedTuple):
    """The problem of one label or, with lanes as the last axis of each array, of 16."""

    y: Array
    alpha: Array
    residual: Array
    ridge: float


class LaneRows(NamedTuple):
    rows: Rows
    set_of_column: Array
    uses: Array
    """(sets, lanes): 1 where a lane's subset has a set."""


@inlined
def _step_size(norm: float, ridge: float) -> float:
    """Over-relaxed, the more so the less the ridge dominates the diagonal."""
    return (1 + 0.2 * (norm / (norm + ridge)) ** 2) / (norm + ridge)


@inlined
def _momentum(norms: float, squared_norms: float, ridge: float) -> float:
    """Nesterov's, with the long rows' norm over λ as the condition number."""
    root = np.sqrt(1 + 1.5 * squared_norms / (norms + ridge) / ridge)
    return min((root - 1) / (root + 1), 0.95)


@inlined
def _damp(momentum: float, squares: float, least: float) -> tuple[float, float]:
    """Lower the momentum if the residual has grown. Also return the least residual since."""
    return (0.95 * momentum, squares) if squares > 4 * least else (momentum, min(least, squares))


@routine
def _extrapolate(current: Array, previous: Array, momentum: float) -> None:
    for at in range(current.size // LANES):
        now = load(current, at)
        store(current, at, now + (now - load(previous, at)) * momentum)
        store(previous, at, now)


@routine
def _shuffle(order: Array, seed: int) -> None:
    """With a generator of its own, so that a fit never depends on what ran before it."""
    state = np.uint64(seed) * np.uint64(0x9E3779B97F4A7C15)
    for i in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        j = (state >> np.uint64(32)) * np.uint64(i + 1) >> np.uint64(32)
        order[i], order[j] = order[j], order[i]


@kernel
def check_on_gram(gram: Array, problem: Descent, tolerance: float, fit: Array) -> float:
    """Fill in a row of `Batch.table`, and return the squared residual."""
    y, alpha, residual, ridge = problem
    support, duals, count = np.empty(len(y), np.int64), np.empty(len(y)), 0
    for i in range(len(y)):
        support[count], duals[count] = i, y[i] * alpha[i]
        count += alpha[i] > 0
    fill(fit, 0.0)
    training_panels = padded(len(y)) // LANES
    add_rows(gram[:training_panels], support[:count], duals, fit)
    squares = 0.0
    for i in range(len(y)):
        residual[i] = 1 - y[i] * fit[i] - ridge * alpha[i]
        squares += 0 if alpha[i] == 0 and residual[i] <= 0 else residual[i] ** 2
        fit[i] = ridge * alpha[i] if alpha[i] > 0 else residual[i]
    if squares <= tolerance**2:
        add_rows(gram[training_panels:], support[:count], duals, fit[training_panels * LANES :])
    return squares


@kernel
def gather_block(gram: Array, working: Array, block: Array) -> None:
    select(gram, working, block, 1, len(block) // LANES)


@kernel
def relax_on_block(block: Array, working: Array, problem: Descent, goal: float, epochs: int) -> int:
    """Improve `alpha` on the working rows, and return the epochs that are left."""
    y, alpha, exact, ridge = problem
    size, width = len(block), len(block) // LANES
    vectors = aligned(7 * size, np.float32).reshape(7, size)
    fill(vectors, 0.0)
    residual, change, signs, start, steps = (
        vectors[0],
        vectors[1],
        vectors[4],
        vectors[5],
        vectors[6],
    )
    order, norms, squared_norms = np.empty(len(working), np.uint32), 0.0, 0.0
    for a, i in enumerate(working):
        order[a], signs[a], start[a], steps[a] = a, y[i], alpha[i], _step_size(block[a, a], ridge)
        residual[a] = vectors[2, a] = y[i] * exact[i]
        norms, squared_norms = norms + block[a, a], squared_norms + block[a, a] ** 2
    momentum, least = _momentum(norms, squared_norms, ridge), np.inf
    while True:
        epochs, squares = epochs - 1, 0.0
        _shuffle(order, epochs)
        for turn in range(len(order)):
            a = order[turn]
            own = signs[a] * residual[a] - np.float32(ridge) * change[a]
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
        momentum, least = _damp(momentum, squares, least)
        _extrapolate(vectors[:2], vectors[2:4], momentum)
    for a, i in enumerate(working):
        alpha[i] = 0 if change[a] <= -start[a] else max(alpha[i] + change[a], 0)
    return epochs


@kernel
def check_on_rows(data: LaneRows, problem: Descent, fits: Array) -> Array:
    """Fill in 16 rows of `Batch.table`, as lanes, and return their squared residuals."""
    y, alpha, residual, ridge = problem
    weights = aligned(len(data.set_of_column) * LANES, np.float64)
    fill(weights, 0.0)
    for i in range(len(y)):
        _add_row(data, i, load(alpha, i) * load(y, i), weights)
    sums = like(weights, 0)
    for i in range(len(y)):
        dual = load(alpha, i) * ridge
        own = 1 - load(y, i) * dot(data.rows, i, weights) - dual
        counted = where(dual, own, where(0 - own, 0, own))
        sums += counted * counted
        store(residual, i, own)
        store(fits, i, where(dual, dual, own))
    for i in range(len(y), len(data.rows.starts) - 1):
        store(fits, i, dot(data.rows, i, weights))
    squares = np.empty(LANES)
    store(squares, 0, sums)
    return squares


@kernel
def relax_on_rows(
    data: LaneRows, working: Array, problem: Descent, goals: Array, epochs: int
) -> int:
    """Improve `alpha` on the working rows, and return the epochs that are left."""
    y, alpha, exact, ridge = problem
    rows, size = data.rows, y.size + len(data.set_of_column) * LANES
    current, previous = aligned(size, np.float32), aligned(size, np.float32)
    change, weights, steps = current[: y.size], current[y.size :], aligned(y.size, np.float32)
    fill(current, 0.0)
    fill(previous, 0.0)
    norms = squared_norms = 0.0
    for i in working:
        norm = like(steps, 0)
        for entry in range(rows.starts[i], rows.starts[i + 1]):
            value = rows.values[entry]
            norm += load(data.uses, data.set_of_column[rows.columns[entry]]) * (value * value)
        norms, squared_norms = norms + total(norm), squared_norms + total(norm * norm)
        store(steps, i, norm)
        for at in range(i * LANES, (i + 1) * LANES):
            steps[at] = _step_size(steps[at], ridge)
    momentum, least = _momentum(norms, squared_norms, ridge), np.inf
    while True:
        epochs, squares = epochs - 1, like(steps, 0)
        _shuffle(working, epochs)
        for i in working:
            sign, old = like(change, load(y, i)), load(change, i)
            own = like(change, load(exact, i)) - sign * dot(rows, i, weights) - old * ridge
            moved, lowest = old + load(steps, i) * own, 0 - like(change, load(alpha, i))
            moved = where(moved - lowest, moved, lowest)
            gap = (moved - old) / load(steps, i)
            squares += gap * gap
            store(change, i, moved)
            _add_row(data, i, (moved - old) * sign, weights)
        if not (total(where(squares - load(goals, 0), 1, 0)) > 0 and epochs > 0):
            break
        momentum, least = _damp(momentum, np.float64(total(squares)), least)
        _extrapolate(current, previous, momentum)
    for i in working:
        above = like(alpha, load(change, i) + load(alpha, i))
        store(alpha, i, where(above, load(alpha, i) + load(change, i), 0))
    return epochs


@inlined
def _add_row(data: LaneRows, i: int, factor: AnyLanes, weights: Array) -> None:
    rows = data.rows
    if total(factor * factor) != 0:
        for entry in range(rows.starts[i], rows.starts[i + 1]):
            column = rows.columns[entry]
            used = factor * load(data.uses, data.set_of_column[column])
            store(weights, column, load(weights, column) + used * rows.values[entry])

"""Dual coordinate descent with momentum, on a Gram matrix and on sparse rows.

Each kernel makes one refinement: it finds the residual in double precision, which
decides whether the fit is done, or reduces it in single precision on the rows near the margin.
"""

from typing import NamedTuple

import numpy as np

from prepablate_engine.compiling import Array, inlined, kernel, routine
from prepablate_engine.svm.costs import CACHE_BYTES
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

CEILING, LEAST, LAST_LOOK = range(3)


class Descent(NamedTuple):
    """The problem of one label or, with lanes as the last axis of each array, of 16."""

    y: Array
    alpha: Array
    residual: Array
    ridge: float
    momentum: Array
    """One number, which a refinement leaves for the next."""


class LaneRows(NamedTuple):
    rows: Rows
    set_of_column: Array
    uses: Array
    """(sets, lanes): 1 where a lane's subset has a set."""
    diagonal: Array
    """(rows, lanes): what the columns with one entry, which `rows` lacks, add to K."""


@inlined
def _step_size(norm: AnyLanes, ridge: AnyLanes) -> AnyLanes:
    """Over-relaxed, the more so the less the ridge dominates the diagonal."""
    share = norm / (norm + ridge)
    return (1 + 0.15 * share * share) / (norm + ridge)


@routine
def _start_pace(problem: Descent, norms: float, squared_norms: float) -> Array:
    """Nesterov's momentum for the worst case is the ceiling: λ alone against the long rows."""
    root = np.sqrt(1 + 2 * squared_norms / (norms + problem.ridge) / problem.ridge)
    pace = np.full(3, np.inf)
    pace[CEILING] = min((root - 1) / (root + 1), 0.95)
    problem.momentum[0] = min(problem.momentum[0], pace[CEILING])
    return pace


@routine
def _momentum(problem: Descent, pace: Array, squares: float, epoch: int) -> float:
    """Raised while progress is slower than it allows, and lowered if the residual grows."""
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
    y, alpha, residual, ridge, _ = problem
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
    y, alpha, exact, ridge, _ = problem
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
    pace = _start_pace(problem, norms, squared_norms)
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
        _extrapolate(vectors[:2], vectors[2:4], _momentum(problem, pace, squares, epochs))
    for a, i in enumerate(working):
        alpha[i] = 0 if change[a] <= -start[a] else max(alpha[i] + change[a], 0)
    return epochs


@kernel
def check_on_rows(data: LaneRows, problem: Descent, tolerance: float, fits: Array) -> Array:
    """Fill in 16 rows of `Batch.table`, as lanes, and return their squared residuals."""
    y, alpha, residual, ridge, _ = problem
    weights = aligned(len(data.set_of_column) * LANES, np.float64)
    fill(weights, 0.0)
    for i in range(len(y)):
        _add_row(data, i, load(alpha, i) * load(y, i), weights)
    sums = like(weights, 0)
    for i in range(len(y)):
        dual = load(alpha, i) * ridge
        own = 1 - load(y, i) * dot(data.rows, i, weights) - dual
        own -= load(alpha, i) * load(data.diagonal, i)
        counted = where(dual, own, where(0 - own, 0, own))
        sums += counted * counted
        store(residual, i, own)
        store(fits, i, where(dual, dual, own))
    if total(where(sums - tolerance**2, 0, 1)) > 0:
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
    y, alpha, exact, ridge, _ = problem
    size = y.size + len(data.set_of_column) * LANES
    current, previous = aligned(size, np.float32), aligned(size, np.float32)
    change, weights = current[: y.size], current[y.size :]
    fill(current, 0.0)
    fill(previous, 0.0)
    # What a step needs of its row lies together: sign, residual, lowest change, step size, ridge.
    constants = aligned(5 * y.size, np.float32)
    norms = squared_norms = 0.0
    for i in working:
        norm = _squared_norm(data, i)
        norms, squared_norms = norms + total(norm), squared_norms + total(norm * norm)
        store(constants, 5 * i, load(y, i))
        store(constants, 5 * i + 1, load(exact, i))
        store(constants, 5 * i + 2, 0 - load(alpha, i))
        own_ridge = like(change, load(data.diagonal, i)) + ridge
        store(constants, 5 * i + 3, _step_size(norm, own_ridge))
        store(constants, 5 * i + 4, own_ridge)
    pace, is_large = _start_pace(problem, norms, squared_norms), weights.nbytes > 2 * CACHE_BYTES
    while True:
        epochs, squares = epochs - 1, like(change, 0)
        _shuffle(working, epochs)
        for turn, i in enumerate(working):
            _prefetch_row(data.rows, working[min(turn + 3, len(working) - 1)], constants, change)
            if is_large:
                _prefetch_weights(data.rows, working[min(turn + 1, len(working) - 1)], weights)
            sign, old = load(constants, 5 * i), load(change, i)
            lowest, step_size = load(constants, 5 * i + 2), load(constants, 5 * i + 3)
            own = load(constants, 5 * i + 1) - sign * dot(data.rows, i, weights)
            own -= old * load(constants, 5 * i + 4)
            moved = where(old + step_size * own - lowest, old + step_size * own, lowest)
            gap = (moved - old) / step_size
            squares += gap * gap
            store(change, i, moved)
            _add_row(data, i, (moved - old) * sign, weights)
        if not (total(where(squares - load(goals, 0), 1, 0)) > 0 and epochs > 0):
            break
        _extrapolate(
            current, previous, _momentum(problem, pace, np.float64(total(squares)), epochs)
        )
    for i in working:
        above = like(alpha, load(change, i) - load(constants, 5 * i + 2))
        moved = load(alpha, i) + load(change, i)
        store(alpha, i, where(above, where(moved, moved, 0), 0))
    return epochs


@inlined
def _prefetch_row(rows: Rows, i: int, constants: Array, change: Array) -> None:
    prefetch(change, i)
    for at in range(5 * i, 5 * i + 5):
        prefetch(constants, at)
    for at in range(np.int64(rows.starts[i]) // LANES, np.int64(rows.starts[i + 1]) // LANES + 1):
        prefetch(rows.columns, at)
        prefetch(rows.values, at)


@inlined
def _prefetch_weights(rows: Rows, i: int, weights: Array) -> None:
    for entry in range(rows.starts[i], rows.starts[i + 1]):
        prefetch(weights, rows.columns[entry])


@inlined
def _squared_norm(data: LaneRows, i: int) -> AnyLanes:
    rows, norm = data.rows, like(data.uses, 0)
    for entry in range(rows.starts[i], rows.starts[i + 1]):
        value = rows.values[entry]
        norm += load(data.uses, data.set_of_column[rows.columns[entry]]) * (value * value)
    return norm


@inlined
def _add_row(data: LaneRows, i: int, factor: AnyLanes, weights: Array) -> None:
    """A lane's weights stay zero outside its subset."""
    rows = data.rows
    if total(factor * factor) != 0:
        for entry in range(rows.starts[i], rows.starts[i + 1]):
            column = rows.columns[entry]
            used = factor * load(data.uses, data.set_of_column[column])
            store(weights, column, load(weights, column) + used * rows.values[entry])

"""Dual coordinate descent, on a Gram matrix and on sparse rows.

Both repeat two steps: find the residual r = y - Kβ - λβ in double precision, which also decides
whether the fit is done, and reduce it in single precision on the rows near the margin.
"""

import numpy as np

from prepablate_engine.compiling import Array, inlined, kernel
from prepablate_engine.svm.kernels.lanes import (
    LANES,
    aligned,
    like,
    load,
    padded,
    store,
    total,
    where,
)
from prepablate_engine.svm.kernels.panels import add_rows, select
from prepablate_engine.svm.kernels.sparse import Rows

NEAR_MARGIN = -0.1
"""Rows with less slack than this sit out until the next exact residual."""
MAX_REFINEMENTS = 40


@inlined
def _goal(squares: float, tolerance: float) -> float:
    """Far from the optimum the support still moves, so it pays to look at all rows again soon."""
    return max(squares * (1e-3 if squares > 1 else 1e-9), tolerance**2 / 2)


@inlined
def _step_size(norm: float, ridge: float) -> float:
    """Over-relaxed, the more so the less the ridge dominates the diagonal."""
    return (1 + 0.6 * (norm / (norm + ridge)) ** 2) / (norm + ridge)


@inlined
def _shuffle(order: Array, state: np.uint64) -> np.uint64:
    """With a generator of its own, so that a fit never depends on what ran before it."""
    for i in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        j = (state >> np.uint64(32)) * np.uint64(i + 1) >> np.uint64(32)
        order[i], order[j] = order[j], order[i]
    return state


@kernel
def descend_on_gram(
    gram: Array, y: Array, ridge: float, tolerance: float, epochs: int, fit: Array
) -> bool:
    """Solve one label. `fit` starts with the guessed slack and ends as a row of `Batch.table`."""
    n = len(y)
    alpha = np.maximum(fit[:n], 0) / ridge
    working, is_working = np.empty(0, np.int64), np.zeros(n, np.bool_)
    block = np.empty((0, 0), np.float32)
    training_panels = padded(n) // LANES
    for refinement in range(MAX_REFINEMENTS):
        support = np.flatnonzero(alpha)
        duals = y[support] * alpha[support]
        fit[:] = 0
        add_rows(gram[:training_panels], support, duals, fit, 0)
        residual = 1 - y * fit[:n] - ridge * alpha
        squares, missing = 0.0, False
        for i in range(n):
            if alpha[i] > 0 or not residual[i] <= 0:
                squares += residual[i] ** 2
                missing |= not is_working[i]
            fit[i] = ridge * alpha[i] if alpha[i] > 0 else residual[i]
        if squares <= tolerance**2:
            add_rows(gram[training_panels:], support, duals, fit, training_panels)
            return True
        if epochs <= 0:
            break
        near = fit[:n] > (NEAR_MARGIN if squares > 1 else NEAR_MARGIN / 4)
        if missing or near.sum() < 0.8 * len(working):
            working, is_working = np.flatnonzero(near), near
            size = padded(len(working))
            block = aligned(size * size, np.float32).reshape(size, size)
            select(gram, working, block.reshape(size, -1, LANES).transpose(1, 0, 2))
        goal = _goal(squares, tolerance) if refinement else squares * 1e-3
        epochs = _relax_block(block, working, y, ridge, residual, goal, epochs, alpha)
    return False


@kernel
def _relax_block(
    block: Array,
    working: Array,
    y: Array,
    ridge: float,
    exact: Array,
    goal: float,
    epochs: int,
    alpha: Array,
) -> int:
    """Improve `alpha` on the working rows, and return the epochs that are left."""
    count, width = len(working), len(block) // LANES
    residual = aligned(len(block), np.float32)
    residual[count:] = 0
    signs, steps = np.empty(count, np.float32), np.empty(count, np.float32)
    start, change = np.empty(count, np.float32), np.zeros(count, np.float32)
    for a, i in enumerate(working):
        signs[a], start[a], residual[a] = y[i], alpha[i], y[i] * exact[i]
        steps[a] = _step_size(block[a, a], ridge)
    order, state, squares = np.arange(count).astype(np.uint32), np.uint64(epochs), np.inf
    while squares > goal and epochs > 0:
        epochs, squares, state = epochs - 1, 0.0, _shuffle(order, state)
        for a in order:
            own = signs[a] * residual[a] - np.float32(ridge) * change[a]
            moved = max(change[a] + steps[a] * own, -start[a])
            if moved != change[a]:
                squares += own * own
                step, change[a] = (moved - change[a]) * signs[a], moved
                for j in range(width):
                    store(residual, j, load(residual, j) - load(block, a * width + j) * step)
    for a, i in enumerate(working):
        alpha[i] = 0 if change[a] <= -start[a] else max(alpha[i] + change[a], 0)
    return epochs


@kernel
def descend_on_rows(
    rows: Rows,
    set_of_column: Array,
    uses: Array,
    y: Array,
    ridge: float,
    tolerance: float,
    epochs: int,
    fits: Array,
) -> Array:
    """Solve 16 problems at once, each in a lane, and say which converged.

    `uses` is 1 where a lane has a set. `y` and `fits` are as above, with the lanes as last axis.
    """
    n = len(y)
    alpha, residual = np.empty_like(y), np.empty_like(y)
    weights = aligned(len(set_of_column) * LANES, np.float64)
    steps = aligned(n * LANES, np.float32).reshape(n, LANES)
    for i in range(n):
        store(alpha, i, where(load(fits, i), load(fits, i) / ridge, 0))
        norm = like(steps, 0)
        for entry in range(rows.starts[i], rows.starts[i + 1]):
            norm += load(uses, set_of_column[rows.columns[entry]]) * rows.values[entry] ** 2
        store(steps, i, norm)
        for lane in range(LANES):
            steps[i, lane] = _step_size(steps[i, lane], ridge)
    near, squares = np.empty(n, np.bool_), np.empty(LANES)
    for _ in range(MAX_REFINEMENTS):
        weights[:] = 0
        for i in range(n):
            _add_row(rows, i, set_of_column, uses, load(alpha, i) * load(y, i), weights)
        sums = like(squares, 0)
        for i in range(n):
            dual = load(alpha, i) * ridge
            own = 1 - load(y, i) * _dot(rows, i, weights) - dual
            counted = where(dual, own, where(0 - own, 0, own))
            sums += counted * counted
            store(residual, i, own)
            store(fits, i, where(dual, dual, own))
            near[i] = total(where(load(fits, i) - NEAR_MARGIN, 1, 0)) > 0
        store(squares, 0, sums)
        if epochs <= 0 or not (squares > tolerance**2).any():
            break
        goals = np.array([_goal(each, tolerance) for each in squares], np.float32)
        epochs = _relax_rows(
            rows,
            set_of_column,
            uses,
            np.flatnonzero(near),
            y,
            ridge,
            steps,
            residual,
            goals,
            epochs,
            alpha,
        )
    for i in range(n, len(rows.starts) - 1):
        store(fits, i, _dot(rows, i, weights))
    return squares <= tolerance**2


@kernel
def _relax_rows(
    rows: Rows,
    set_of_column: Array,
    uses: Array,
    working: Array,
    y: Array,
    ridge: float,
    steps: Array,
    exact: Array,
    goals: Array,
    epochs: int,
    alpha: Array,
) -> int:
    """Improve `alpha` on the working rows, and return the epochs that are left."""
    weights = aligned(len(set_of_column) * LANES, np.float32)
    change = aligned(alpha.size, np.float32)
    weights[:], change[:] = 0, 0
    state, unfinished = np.uint64(epochs), True
    while unfinished and epochs > 0:
        epochs, squares, state = epochs - 1, like(goals, 0), _shuffle(working, state)
        for i in working:
            sign, old = like(change, load(y, i)), load(change, i)
            own = like(change, load(exact, i)) - sign * _dot(rows, i, weights) - old * ridge
            moved, least = old + load(steps, i) * own, 0 - like(change, load(alpha, i))
            moved = where(moved - least, moved, least)
            step = moved - old
            squares += where(step * step, own * own, 0)
            store(change, i, moved)
            _add_row(rows, i, set_of_column, uses, step * sign, weights)
        unfinished = total(where(squares - load(goals, 0), 1, 0)) > 0
    for i in working:
        above = load(change, i) + load(alpha, i)
        store(alpha, i, where(like(alpha, above), load(alpha, i) + load(change, i), 0))
    return epochs


@inlined
def _dot(rows: Rows, i: int, weights: Array):  # type: ignore[no-untyped-def]
    even = odd = like(weights, 0)
    entry, end = np.uint64(rows.starts[i]), np.uint64(rows.starts[i + 1])
    while entry < end:
        even, odd = odd, even + load(weights, rows.columns[entry]) * rows.values[entry]
        entry += np.uint64(1)
    return even + odd


@inlined
def _add_row(rows: Rows, i: int, set_of_column: Array, uses: Array, factor, weights: Array) -> None:  # type: ignore[no-untyped-def]
    if total(factor * factor) != 0:
        for entry in range(rows.starts[i], rows.starts[i + 1]):
            column = rows.columns[entry]
            used = factor * load(uses, set_of_column[column])
            store(weights, column, load(weights, column) + used * rows.values[entry])

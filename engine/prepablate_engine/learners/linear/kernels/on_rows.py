"""Coordinate descent on sparse rows, for 16 problems at once."""

from typing import NamedTuple

import numpy as np

from prepablate_engine.learners.compiling import Array, inlined, kernel
from prepablate_engine.learners.linear.costs import CACHE_BYTES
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
    AnyLanes,
    aligned,
    fill,
    like,
    load,
    prefetch,
    store,
    total,
    where,
)
from prepablate_engine.learners.linear.kernels.sparse import dot
from prepablate_engine.learners.linear.rows import Rows

# What a step needs to know of its row lies together in memory, in this order.
CONSTANTS = 5
SIGN, RESIDUAL, LOWEST_CHANGE, STEP_SIZE, RIDGE = range(CONSTANTS)


class SharedRows(NamedTuple):
    """The rows that 16 problems share, and the part of them that each one sees."""

    rows: Rows
    set_of_column: Array
    uses: Array
    """(sets, lanes): 1 where a lane's subset has a set."""
    diagonal: Array
    """(rows, lanes): what the columns with one entry, which `rows` lacks, add to K."""


@kernel
def check_on_rows(data: SharedRows, problem: Descent, passing: Array, fits: Array) -> Array:
    """Fill in 16 rows of `SubsetFits.table`, as lanes, and return their squared residuals."""
    y, alpha, residual, ridges, _, _ = problem
    weights = aligned(len(data.set_of_column) * LANES, np.float64)
    fill(weights, 0.0)
    for i in range(len(y)):
        _add_row(data, i, load(alpha, i) * load(y, i), weights)
    sums = like(weights, 0)
    for i in range(len(y)):
        dual = load(alpha, i) * load(ridges, i)
        own = 1 - load(y, i) * dot(data.rows, i, weights) - dual
        own -= load(alpha, i) * load(data.diagonal, i)
        counted = where(dual, own, where(0 - own, 0, own))
        sums += counted * counted
        store(residual, i, own)
        store(fits, i, where(dual, dual, own))
    if total(where(sums - load(passing, 0), 0, 1)) > 0:
        for i in range(len(y), len(data.rows.starts) - 1):
            store(fits, i, dot(data.rows, i, weights))
    squares = np.empty(LANES)
    store(squares, 0, sums)
    return squares


@kernel
def relax_on_rows(
    data: SharedRows, working: Array, problem: Descent, goals: Array, epochs: int
) -> int:
    """Improve `alpha` on the working rows, and return the epochs that are left."""
    y, alpha, exact, ridges, _, _ = problem
    size = y.size + len(data.set_of_column) * LANES
    current, previous = aligned(size, np.float32), aligned(size, np.float32)
    change, weights = current[: y.size], current[y.size :]
    fill(current, 0.0)
    fill(previous, 0.0)
    constants = aligned(CONSTANTS * y.size, np.float32)
    norms = squared_norms = 0.0
    for i in working:
        norm = _squared_norm(data, i)
        norms, squared_norms = norms + total(norm), squared_norms + total(norm * norm)
        at = CONSTANTS * i
        store(constants, at + SIGN, load(y, i))
        store(constants, at + RESIDUAL, load(exact, i))
        store(constants, at + LOWEST_CHANGE, 0 - load(alpha, i))
        own_ridge = like(change, load(data.diagonal, i)) + load(ridges, i)
        store(constants, at + STEP_SIZE, relaxed_step(norm, own_ridge))
        store(constants, at + RIDGE, own_ridge)
    pace, is_large = start_pace(problem, norms, squared_norms), weights.nbytes > 2 * CACHE_BYTES
    while True:
        epochs, squares = epochs - 1, like(change, 0)
        shuffle(working, epochs)
        for turn, i in enumerate(working):
            _prefetch_row(data.rows, working[min(turn + 3, len(working) - 1)], constants, change)
            if is_large:
                _prefetch_weights(data.rows, working[min(turn + 1, len(working) - 1)], weights)
            at = CONSTANTS * i
            sign, old = load(constants, at + SIGN), load(change, i)
            lowest, step_size = load(constants, at + LOWEST_CHANGE), load(constants, at + STEP_SIZE)
            own = load(constants, at + RESIDUAL) - sign * dot(data.rows, i, weights)
            own -= old * load(constants, at + RIDGE)
            moved = where(old + step_size * own - lowest, old + step_size * own, lowest)
            gap = (moved - old) / step_size
            squares += gap * gap
            store(change, i, moved)
            _add_row(data, i, (moved - old) * sign, weights)
        if not (total(where(squares - load(goals, 0), 1, 0)) > 0 and epochs > 0):
            break
        extrapolate(
            current, previous, next_momentum(problem, pace, np.float64(total(squares)), epochs)
        )
    for i in working:
        above = like(alpha, load(change, i) - load(constants, CONSTANTS * i + LOWEST_CHANGE))
        moved = load(alpha, i) + load(change, i)
        store(alpha, i, where(above, where(moved, moved, 0), 0))
    return epochs


@inlined
def _prefetch_row(rows: Rows, i: int, constants: Array, change: Array) -> None:
    prefetch(change, i)
    for at in range(CONSTANTS * i, CONSTANTS * (i + 1)):
        prefetch(constants, at)
    for at in range(np.int64(rows.starts[i]) // LANES, np.int64(rows.starts[i + 1]) // LANES + 1):
        prefetch(rows.columns, at)
        prefetch(rows.values, at)


@inlined
def _prefetch_weights(rows: Rows, i: int, weights: Array) -> None:
    for entry in range(rows.starts[i], rows.starts[i + 1]):
        prefetch(weights, rows.columns[entry])


@inlined
def _squared_norm(data: SharedRows, i: int) -> AnyLanes:
    rows, norm = data.rows, like(data.uses, 0)
    for entry in range(rows.starts[i], rows.starts[i + 1]):
        value = rows.values[entry]
        norm += load(data.uses, data.set_of_column[rows.columns[entry]]) * (value * value)
    return norm


@inlined
def _add_row(data: SharedRows, i: int, factor: AnyLanes, weights: Array) -> None:
    """Add a multiple of row `i` to each lane's weights, on the columns of its own subset."""
    rows = data.rows
    if total(factor * factor) != 0:
        for entry in range(rows.starts[i], rows.starts[i + 1]):
            column = rows.columns[entry]
            used = factor * load(data.uses, data.set_of_column[column])
            store(weights, column, load(weights, column) + used * rows.values[entry])

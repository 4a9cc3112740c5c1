"""Conjugate gradients on `Systems`, in single precision, with supports that move on the way."""

from typing import NamedTuple

import numpy as np

from prepablate_engine.learners.compiling import Array, inlined, kernel, routine
from prepablate_engine.learners.linear.kernels.lanes import (
    LANES,
    aligned,
    like,
    load,
    padded,
    store,
    total,
    where,
)
from prepablate_engine.learners.linear.kernels.panels import (
    add_rows,
    as_panels,
    multiply,
    select,
    sweep,
)
from prepablate_engine.learners.linear.kernels.sparse import scratch_for
from prepablate_engine.learners.linear.kernels.systems import (
    Changes,
    Systems,
    active_for,
    add_change,
    up_to,
)

MAX_ITERATIONS = 60


class Iterates(NamedTuple):
    """In single precision, so the solution is kept as a start and a change."""

    start: Array
    change: Array
    residual: Array
    on: Array
    """1 on the support, and 0 elsewhere."""
    correction: Array
    correction_image: Array
    direction: Array
    direction_image: Array
    """An image is the vector's product with the candidate's K + λI."""


@kernel
def start_iterates(
    systems: Systems, active: Array, duals: Array, residuals: Array, state: Iterates
) -> Array:
    """Return the squared norms of the residuals on the supports."""
    squares = np.zeros(active.shape)
    for label in range(active.shape[1]):
        for c in active_for(active, label):
            sums = like(squares, 0)
            for at in _lanes(systems, c, label):
                dual, residual = load(duals, at), load(residuals, at)
                on = where(dual * dual, 1, 0)
                sums += on * residual * residual
                store(state.start, at, dual)
                store(state.change, at, 0)
                store(state.residual, at, residual)
                store(state.on, at, on)
            squares[c, label] = total(sums)
    return squares


@kernel
def keep_iterates(systems: Systems, reached: Array, state: Iterates, duals: Array) -> None:
    for label in range(reached.shape[1]):
        for c in active_for(reached, label):
            for at in _lanes(systems, c, label):
                moved = load(duals, at) + load(state.change, at)
                store(duals, at, where(like(duals, load(state.on, at)), moved, 0))


@kernel
def improve(
    systems: Systems,
    changes: Changes,
    active: Array,
    state: Iterates,
    goals: Array,
    most_off: Array,
) -> tuple[Array, float]:
    """Reduce each active squared residual to its goal. Return where it did, and the cycles.

    A candidate is given up if its support is off the expected one in over `most_off` rows.
    `active` is overwritten.
    """
    candidates, labels = active.shape
    reached, dropping = np.zeros(active.shape, np.bool_), np.zeros(active.shape, np.bool_)
    energies, cycles = np.zeros(active.shape), 0.0
    off_rows = [np.empty(0, np.int64)] * active.size
    off_inverses = [np.empty((0, 0, LANES), np.float32)] * active.size
    scratch = scratch_for(changes.patterns, state.start.dtype)
    for iteration in range(MAX_ITERATIONS):
        unfinished = 0
        for label in range(labels):
            first, size = systems.bounds[label], systems.bounds[label + 1] - systems.bounds[label]
            swept = as_panels(systems.swept, systems.starts[label], size)
            for c in active_for(active, label):
                done, moved, dropping[c, label] = _review(systems, state, c, label, goals[c, label])
                if done:
                    active[c, label], reached[c, label] = False, True
                elif moved or iteration == 0:
                    energies[c, label] = 0
                    off = off_rows[c * labels + label] = _off_rows(systems, state, c, label)
                    if len(off) > most_off[label]:
                        active[c, label] = False
                    elif len(off):
                        off_inverses[c * labels + label] = _minus_inverse(swept, off)
                        cycles += len(off) ** 3 / 20 + 4 * len(off) ** 2
            chosen = active_for(active, label)
            unfinished += len(chosen)
            support = up_to(systems.pivots[label])
            multiply(
                swept,
                support,
                state.correction_image,
                chosen,
                first,
                state.correction,
                first // LANES,
            )
            for c in chosen:
                pair = c * labels + label
                cycles += size * (len(support) / 10 + len(off_rows[pair]) / 2 + 40)
                _precondition(
                    systems,
                    state,
                    c,
                    label,
                    swept,
                    off_rows[pair],
                    off_inverses[pair],
                    dropping[c, label],
                )
        if not unfinished:
            break
        for c in range(candidates):
            add_change(
                systems,
                changes,
                c,
                active[c],
                state.correction[c],
                state.correction_image[c],
                scratch,
            )
            for label in range(labels):
                if active[c, label] and dropping[c, label]:
                    _take_whole_step(systems, state, c, label)
                elif active[c, label]:
                    energies[c, label] = _take_step(systems, state, c, label, energies[c, label])
    return reached, cycles


@inlined
def _review(
    systems: Systems, state: Iterates, c: int, label: int, goal: float
) -> tuple[bool, bool, bool]:
    """Move the support if that is due. Return: is it done, did it move, did rows leave it?

    Also put the residual on the support into `correction_image`.
    """
    shift = c * systems.bounds[-1] // LANES
    unsolved = entering = leaving = like(state.on, 0)
    for at in _lanes(systems, c, label):
        on, sign, residual = (
            load(state.on, at),
            load(systems.signs, at - shift),
            load(state.residual, at),
        )
        dual = (load(state.start, at) + load(state.change, at)) * sign
        unsolved += on * residual * residual
        entering += where(on, 0, where(sign * residual - 1e-12, residual * residual, 0))
        slack = dual * load(systems.ridges, at - shift)
        leaving += where(0 - dual, slack * slack, 0)
        store(state.correction_image, at, on * residual)
    squares, dropping = total(unsolved), total(leaving) > 0
    violations = total(entering) + total(leaving)
    if squares + violations <= goal and not dropping:
        return True, False, False
    # A support that moves at every step cycles, so wait until it is the larger error.
    if not (violations > 0 and squares <= max(violations, goal)):
        return False, False, False
    for at in _lanes(systems, c, label):
        sign, residual = load(systems.signs, at - shift), load(state.residual, at)
        dual = (load(state.start, at) + load(state.change, at)) * sign
        on = where(load(state.on, at), where(0 - dual, 0, 1), where(sign * residual - 1e-12, 1, 0))
        store(state.on, at, on)
        store(state.correction_image, at, on * residual)
    return False, True, dropping


@inlined
def _off_rows(systems: Systems, state: Iterates, c: int, label: int) -> Array:
    """Where the candidate's support differs from the expected one."""
    on = state.on[c][systems.bounds[label] : systems.bounds[label + 1]]
    rows, count, pivots = np.empty(len(on), np.int64), 0, systems.pivots[label]
    for row in range(len(on)):
        if (on[row] > 0) != (row < pivots):
            rows[count] = row
            count += 1
    return rows[:count]


@inlined
def _minus_inverse(swept: Array, rows: Array) -> Array:
    size = padded(len(rows))
    block = as_panels(aligned(size * size, np.float32), 0, size)
    select(swept, rows, block, size, 1)
    sweep(block, len(rows))
    return block


@routine
def _precondition(
    systems: Systems,
    state: Iterates,
    c: int,
    label: int,
    swept: Array,
    off: Array,
    minus_inverse: Array,
    dropping: bool,
) -> None:
    """Find the step that solves the base's system on the candidate's support, and its image.

    The swept matrix maps (image on the expected support, step elsewhere) to (-step on it, image
    elsewhere). That input is known but for the `off` rows, where the output is known instead.
    """
    first, last, pivots = systems.bounds[label], systems.bounds[label + 1], systems.pivots[label]
    given, found = state.correction_image[c][first:last], state.correction[c][first:last]
    on, residual = state.on[c][first:last], state.residual[c][first:last]
    start, change = state.start[c][first:last], state.change[c][first:last]
    for row in range(pivots, len(on)):
        given[row] = -(start[row] + change[row]) if dropping and not on[row] else 0
        if given[row]:
            add_rows(swept, np.full(1, row), given[row:], found)
    if len(off):
        gaps, inputs = np.empty(len(off), np.float32), np.zeros(padded(len(off)), np.float32)
        for k, row in enumerate(off):
            gaps[k] = found[row] - (start[row] + change[row] if row < pivots else residual[row])
        add_rows(minus_inverse, up_to(len(off)), gaps, inputs)
        add_rows(swept, off, inputs, found)
        for k, row in enumerate(off):
            given[row] = inputs[k]
    for row in range(pivots):
        found[row] = -found[row] if on[row] else -(start[row] + change[row])
    for row in range(np.uint64(pivots), np.uint64(len(on))):
        found[row], given[row] = given[row], found[row]


@inlined
def _take_whole_step(systems: Systems, state: Iterates, c: int, label: int) -> None:
    """Only the whole step brings the rows that left the support to zero."""
    for at in _lanes(systems, c, label):
        moved = load(state.change, at) + load(state.correction, at)
        store(state.change, at, where(load(state.on, at), moved, 0 - load(state.start, at)))
        store(state.residual, at, load(state.residual, at) - load(state.correction_image, at))


@inlined
def _take_step(systems: Systems, state: Iterates, c: int, label: int, last_energy: float) -> float:
    """One step of conjugate gradients, which start afresh if `last_energy` is 0."""
    energies = curvatures = like(state.on, 0)
    for at in _lanes(systems, c, label):
        energies += load(state.residual, at) * load(state.correction, at)
    energy = total(energies)
    for at in _lanes(systems, c, label):
        direction, image = load(state.correction, at), load(state.correction_image, at)
        if last_energy:
            direction += load(state.direction, at) * (energy / last_energy)
            image += load(state.direction_image, at) * (energy / last_energy)
        store(state.direction, at, direction)
        store(state.direction_image, at, image)
        curvatures += direction * image
    length = energy / total(curvatures)
    for at in _lanes(systems, c, label):
        store(state.change, at, load(state.change, at) + load(state.direction, at) * length)
        store(
            state.residual, at, load(state.residual, at) - load(state.direction_image, at) * length
        )
    return energy


@inlined
def _lanes(systems: Systems, c: int, label: int) -> range:
    row = c * systems.bounds[-1]
    return range((row + systems.bounds[label]) // LANES, (row + systems.bounds[label + 1]) // LANES)

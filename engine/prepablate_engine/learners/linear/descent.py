"""Coordinate descent, for subsets that have no close neighbour to lean on."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.learners.linear.batch import (
    LANES,
    Batch,
    Floats,
    Indices,
    Masks,
    Objective,
    are_alike,
)
from prepablate_engine.learners.linear.columns import MergedColumns
from prepablate_engine.learners.linear.kernels.descent import Descent
from prepablate_engine.learners.linear.kernels.lanes import aligned, padded
from prepablate_engine.learners.linear.kernels.on_gram import (
    check_on_gram,
    gather_block,
    relax_on_block,
)
from prepablate_engine.learners.linear.kernels.on_rows import LaneRows, check_on_rows, relax_on_rows
from prepablate_engine.learners.linear.rows import Rows

FIRST_MOMENTUM = 0.4


def solve_on_gram(
    panels: NDArray[np.floating], objective: Objective, batch: Batch, fit: int, epochs: int
) -> int:
    """Solve one subset, given its Gram matrix. Return the most epochs that a label took."""
    least_left, everything = epochs, np.ones(batch.training, dtype=bool)
    whole_block = cache(lambda: _gather(panels, everything))
    for label in np.flatnonzero(~batch.solved[fit]):
        slack, row = batch.slack[fit, label], batch.table[fit, label]
        problem = _start(objective.targets.signs(label), slack, objective)
        gathered, left = ~everything, epochs
        while True:
            squares = check_on_gram(panels, problem, objective.tolerance, row)
            if not (squares > objective.tolerance**2 and left > 0):
                break
            near = slack > _near_margin(squares)
            if (slack[~gathered] > 0).any() or near.sum() < 0.7 * gathered.sum():
                # All labels share the whole matrix, and a first refinement is too short to gain
                # from a smaller one.
                is_most = near.mean() > (0.4 if left == epochs else 0.8)
                gathered = everything if is_most else near
                block = whole_block() if is_most else _gather(panels, near)
            goal = float(_goals(squares, objective, left == epochs))
            left = relax_on_block(block, np.flatnonzero(gathered), problem, goal, left)
        batch.solved[fit, label] = squares <= objective.tolerance**2
        least_left = min(least_left, left)
    return epochs - least_left


def _gather(panels: NDArray[np.floating], rows: Masks) -> NDArray[np.float32]:
    size = padded(int(rows.sum()))
    block = aligned(size * size, np.float32).reshape(size, size)
    gather_block(panels, np.flatnonzero(rows), block)
    return block


def solve_on_rows(
    columns: MergedColumns, objective: Objective, batch: Batch, fits: Indices, epochs: int
) -> int:
    """Solve 16 pairs of subset and label at a time. Return the most epochs that any took."""
    least_left, pairs = epochs, np.argwhere(~batch.solved[fits])
    loaded = None
    if are_alike(batch.subsets[fits]):
        # A label's lanes then agree on which rows can sit out.
        pairs = pairs[np.argsort(pairs[:, 1], kind="stable")]
    for first in range(0, len(pairs), LANES):
        # A short group repeats its problems.
        group, labels = np.resize(pairs[first : first + LANES], (LANES, 2)).T
        subsets = batch.subsets[fits[group]]
        union = np.logical_or.reduce(subsets)
        if loaded is None or (union != loaded).any():
            loaded = union
            design, set_of_column = columns.design(loaded, shared_only=True)
            rows = Rows.of(design)
            rough_rows = rows._replace(values=rows.values.astype(np.float32))
        uses = subsets.T.astype(np.float32, order="C")
        data = LaneRows(rows, set_of_column.astype(np.uint32), uses, columns.diagonals @ uses)
        table = batch.table[fits[group], labels].T.copy()
        slack, left = table[: batch.training], epochs
        problem = _start(objective.targets.signs(labels).T.copy(), slack, objective)
        while True:
            squares = check_on_rows(data, problem, objective.tolerance, table)
            if not ((squares > objective.tolerance**2).any() and left > 0):
                break
            working = np.flatnonzero((slack > _near_margin(squares)).any(axis=1))
            goals = _goals(squares, objective, False)
            rough = data._replace(rows=rough_rows)
            left = relax_on_rows(rough, working, problem, goals, left)
        batch.solved[fits[group], labels] = squares <= objective.tolerance**2
        batch.table[fits[group], labels] = table.T
        least_left = min(least_left, left)
    return epochs - least_left


def _start(y: Floats, slack: Floats, objective: Objective) -> Descent:
    alpha = np.maximum(slack, 0) / objective.ridge
    return Descent(y, alpha, np.empty_like(alpha), objective.ridge, np.full(1, FIRST_MOMENTUM))


def _near_margin(squares: Floats | float) -> Floats:
    """Rows with less slack than this sit out until the next exact residual."""
    return np.where(squares > 1, -0.1, -0.02)


def _goals(squares: Floats | float, objective: Objective, is_first: bool) -> Floats:
    """While the support still moves, it pays to look at all the rows again soon."""
    gain = np.where((squares > 1) | is_first, 1e-3, 1e-9)
    return np.maximum(squares * gain, objective.tolerance**2 / 4)

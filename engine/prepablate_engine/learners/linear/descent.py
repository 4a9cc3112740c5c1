"""Coordinate descent, for subsets that have no close neighbour to lean on."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats, Indices, Masks
from prepablate_engine.learners.linear.columns import MergedColumns
from prepablate_engine.learners.linear.fits import LANES, SubsetFits, are_alike
from prepablate_engine.learners.linear.kernels.descent import Descent
from prepablate_engine.learners.linear.kernels.lanes import aligned, padded
from prepablate_engine.learners.linear.kernels.on_gram import (
    check_on_gram,
    gather_block,
    relax_on_block,
)
from prepablate_engine.learners.linear.kernels.on_rows import (
    SharedRows,
    check_on_rows,
    relax_on_rows,
)
from prepablate_engine.learners.linear.objective import Objective
from prepablate_engine.learners.linear.rows import Rows

FIRST_MOMENTUM = 0.4
ROUNDING_SQUARES = 1e-18
"""A squared residual that stops falling below this is rounding error."""


def solve_on_gram(
    panels: NDArray[np.floating], objective: Objective, batch: SubsetFits, fit: int, epochs: int
) -> int:
    """Solve one subset, given its Gram matrix. Return the most epochs that a label took."""
    least_left, everything = epochs, np.ones(batch.training, dtype=bool)
    whole_block = cache(lambda: _gather(panels, everything))
    for label in np.flatnonzero(~batch.solved[fit]).tolist():
        slack, row = batch.slack[fit, label], batch.table[fit, label]
        problem = _start(objective, label, slack)
        passing = float(objective.passing_squares(batch.errors[fit], label))
        gathered, left, last = ~everything, epochs, np.inf
        while True:
            squares = check_on_gram(panels, problem, passing, row)
            if not (_goes_on(squares, passing, last) and left > 0):
                break
            last = squares
            near = slack > _near_margin(squares)
            if (slack[~gathered] > 0).any() or near.sum() < 0.7 * gathered.sum():
                # All labels share the whole matrix, and a first refinement is too short to gain
                # from a smaller one.
                is_most = near.mean() > (0.4 if left == epochs else 0.8)
                gathered = everything if is_most else near
                block = whole_block() if is_most else _gather(panels, near)
            goal = float(_goals(squares, passing, left == epochs))
            left = relax_on_block(block, np.flatnonzero(gathered), problem, goal, left)
        batch.solved[fit, label] = squares <= passing
        least_left = min(least_left, left)
    return epochs - least_left


def _gather(panels: NDArray[np.floating], rows: Masks) -> NDArray[np.float32]:
    size = padded(int(rows.sum()))
    block = aligned(size * size, np.float32).reshape(size, size)
    gather_block(panels, np.flatnonzero(rows), block)
    return block


def solve_on_rows(
    columns: MergedColumns, objective: Objective, batch: SubsetFits, fits: Indices, epochs: int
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
        data = SharedRows(rows, set_of_column.astype(np.uint32), uses, columns.diagonals @ uses)
        table = batch.table[fits[group], labels].T.copy()
        slack, left, last = table[: batch.training], epochs, np.full(LANES, np.inf)
        problem = _start(objective, labels, slack)
        passing = objective.passing_squares(batch.errors[fits[group]], labels)
        while True:
            squares = check_on_rows(data, problem, passing, table)
            if not (_goes_on(squares, passing, last) and left > 0):
                break
            last = squares
            working = np.flatnonzero((slack > _near_margin(squares)).any(axis=1))
            goals = _goals(squares, passing, False)
            rough = data._replace(rows=rough_rows)
            left = relax_on_rows(rough, working, problem, goals, left)
        batch.solved[fits[group], labels] = squares <= passing
        batch.table[fits[group], labels] = table.T
        least_left = min(least_left, left)
    return epochs - least_left


def _start(objective: Objective, labels: int | Indices, slack: Floats) -> Descent:
    y, ridges = objective.targets.signs(labels).T.copy(), objective.ridges(labels).T.copy()
    alpha = np.maximum(slack, 0) / ridges
    return Descent(y, alpha, np.empty_like(alpha), ridges, ridges.min(), np.full(1, FIRST_MOMENTUM))


def _goes_on(squares: Floats | float, passing: Floats | float, last: Floats | float) -> bool:
    """Whether a residual is still too large, and not stuck at the level of rounding errors."""
    is_stuck = (squares < ROUNDING_SQUARES) & (squares > last / 2)
    return bool(np.any((squares > passing) & ~np.asarray(is_stuck)))


def _near_margin(squares: Floats | float) -> Floats:
    """Rows with less slack than this sit out until the next exact residual."""
    return np.where(squares > 1, -0.1, -0.02)


def _goals(squares: Floats | float, passing: Floats | float, is_first: bool) -> Floats:
    """The squared residuals to aim for: modest while the support still moves a lot."""
    gain = np.where((squares > 1) | is_first, 1e-3, 1e-9)
    return np.maximum(squares * gain, passing / 4)

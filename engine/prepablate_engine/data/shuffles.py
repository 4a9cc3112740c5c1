"""Shuffles that cut a column's tie to the labels, and keep all else about it."""

from collections.abc import Iterable

import numpy as np

from prepablate_engine.arrays import Floats, Indices


def draw_donors(
    units: Indices,
    parts: Iterable[Indices],
    draw: np.random.Generator,
    moments: Floats | None = None,
) -> Indices:
    """For each row, the row whose values it gets. Rows that share a unit are one group.

    Values stay within their part, which is a fold, so no fit is scored on a value that it was
    trained on, and what the encoding learnt still holds.
    """
    donors = np.arange(len(units))
    for rows in parts:
        places = (
            _by_whole_groups(units[rows], draw)
            if moments is None
            else _shifted_in_time(moments[rows], draw)
        )
        donors[rows] = rows[places]
    return donors


def _shifted_in_time(moments: Floats, draw: np.random.Generator) -> Indices:
    """The series starts elsewhere, in either direction, and turns back where it would end.

    Neighbours stay neighbours. A random walk matches a lasting label by luck far more often than
    scattered values do, so against those it would look informative. So it would against a
    series that wrapped around, since the jump breaks its trend.
    """
    order = moments.argsort(kind="stable")
    donors = np.empty_like(order)
    donors[order] = np.roll(np.r_[order, order[::-1]], draw.integers(2 * len(order)))[: len(order)]
    return donors


def _by_whole_groups(units: Indices, draw: np.random.Generator) -> Indices:
    """Each group gets the rows of one other, as many times over as it needs to be filled.

    Shuffling single rows would make a column that only tells groups apart look informative.
    """
    _, group, sizes = np.unique(units, return_inverse=True, return_counts=True)
    starts = sizes.cumsum() - sizes
    takers, givers = (np.lexsort((draw.random(len(group)), group)) for _ in range(2))
    own = group[takers]
    other = draw.permutation(len(sizes))[own]
    donors = np.empty_like(group)
    donors[takers] = givers[starts[other] + (np.arange(len(group)) - starts[own]) % sizes[other]]
    return donors

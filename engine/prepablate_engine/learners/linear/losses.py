"""The losses that `batched.py` minimises, each by its first and second derivatives.

Their methods take decision values as (fits, outputs, rows), and may overwrite them.
"""

from typing import Protocol

import numpy as np

from prepablate_engine.arrays import Floats, Indices


class Loss(Protocol):
    outputs: int
    """How many decision values a row has."""
    is_smooth: bool
    """Whether the curvature changes gradually, so that a tiny Newton step shows a tiny error."""

    def slopes(self, values: Floats, rows: slice) -> Floats: ...

    def curvatures(self, values: Floats, rows: slice) -> Floats:
        """(fits, outputs, outputs, rows)"""


class _OfMargins:
    """For one label against the rest. `signs` are 1 for its own rows and -1 for the others."""

    outputs = 1

    def __init__(self, signs: Floats, costs: Floats) -> None:
        self._signs, self._costs, self._pulls = signs, costs, signs * costs


class SquaredHinge(_OfMargins):
    """½ c max(0, 1 - y v)²"""

    is_smooth = False

    def slopes(self, values: Floats, rows: slice) -> Floats:
        values *= self._signs[rows]
        values -= 1
        np.minimum(values, 0, out=values)
        values *= self._pulls[rows]
        return values

    def curvatures(self, values: Floats, rows: slice) -> Floats:
        return ((values * self._signs[rows] < 1) * self._costs[rows])[:, None]


class Logistic(_OfMargins):
    """c log(1 + exp(-y v))"""

    is_smooth = True

    def slopes(self, values: Floats, rows: slice) -> Floats:
        values *= self._signs[rows]
        np.subtract(-1, np.exp(values, out=values), out=values)
        return np.divide(self._pulls[rows], values, out=values)

    def curvatures(self, values: Floats, rows: slice) -> Floats:
        odds = np.exp(-abs(values))
        return (self._costs[rows] * odds / (1 + odds) ** 2)[:, None]


class Multinomial:
    """-c log p, where p is the softmax of a row's values at its own label."""

    is_smooth = True

    def __init__(self, label_of_row: Indices, labels: int, costs: Floats) -> None:
        self.outputs, self._costs = labels, costs
        self._is_own = label_of_row == np.arange(labels)[:, None]

    def slopes(self, values: Floats, rows: slice) -> Floats:
        chances = softmax(values)
        chances -= self._is_own[:, rows]
        chances *= self._costs[rows]
        return chances

    def curvatures(self, values: Floats, rows: slice) -> Floats:
        chances = softmax(values)
        weighted = (chances * self._costs[rows])[:, :, None]
        return weighted * (np.eye(self.outputs)[..., None] - chances[:, None])


def softmax(values: Floats) -> Floats:
    """Over the second axis."""
    odds = np.exp(values - values.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds

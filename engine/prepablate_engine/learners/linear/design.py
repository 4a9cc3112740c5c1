"""A tall table as the batched solvers hold it, and the columns that each fit of a batch has."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from prepablate_engine.arrays import Floats, Masks

CACHED_CELLS = 1 << 15
"""Rows are worked on in blocks of about this many numbers, which stay in the processor's cache."""


@dataclass(frozen=True)
class Design:
    """Both matrices are (columns, rows). The intercept's column, if there is one, is the first."""

    train: Floats
    test: Floats
    penalties: Floats
    """For each column, the λ of ½λw²."""

    @cached_property
    def longest(self) -> float:
        """The norm of the longest test row."""
        return float(np.sqrt(np.einsum("cr,cr->r", self.test, self.test).max(initial=1)))

    def row_blocks(self, cells_a_row: int) -> Iterator[slice]:
        size = max(CACHED_CELLS // max(cells_a_row, 1), 512)
        return (slice(first, first + size) for first in range(0, self.train.shape[1], size))

    def take(self, columns: Masks) -> Self:
        return type(self)(self.train[columns], self.test[columns], self.penalties[columns])


class Chosen:
    """Each fit's own columns, in order. Narrow fits are padded, so that all have one width.

    A fit's unknowns are its weights on those columns, for one output after another.
    """

    def __init__(self, masks: Masks, outputs: int = 1) -> None:
        width, self._all = masks.sum(axis=1).max(), masks.shape[1]
        self.outputs = outputs
        self.columns = np.argsort(~masks, axis=1, kind="stable")[:, :width]
        self.is_real = np.tile(masks[np.arange(len(masks))[:, None], self.columns], outputs)
        """(fits, unknowns): false for the padding."""
        self.places = np.hstack([self.columns + each * self._all for each in range(outputs)])
        """(fits, unknowns): where each is among the weights on all columns."""

    def values(self, weights: Floats, matrix: Floats) -> Floats:
        """(fits, outputs, rows), from weights on all columns."""
        products = weights.reshape(len(weights) * self.outputs, self._all) @ matrix
        return products.reshape(len(weights), self.outputs, -1)

    def spread(self, unknowns: Floats) -> Floats:
        """From each fit's unknowns to its weights on all columns."""
        weights = np.zeros((len(unknowns), self.outputs * self._all))
        weights[np.arange(len(unknowns))[:, None], self.places] = unknowns
        return weights

    def blocks(self, matrix: Floats) -> Floats:
        """Each fit's part of a matrix over all weights."""
        return matrix.take(len(matrix) * self.places[:, :, None] + self.places[:, None, :])

    def penalised(self, systems: Floats, penalties: Floats) -> Floats:
        """Add the penalties in place, and cut the padding off from the real unknowns."""
        if not self.is_real.all():
            systems *= self.is_real[:, :, None] & self.is_real[:, None, :]
        diagonals = np.einsum("fuu->fu", systems)
        diagonals += np.where(self.is_real, penalties[self.places % self._all], 1)
        return systems

    def take(self, fits: Masks | slice) -> Self:
        other = object.__new__(type(self))
        other.outputs, other._all = self.outputs, self._all
        other.columns, other.places = self.columns[fits], self.places[fits]
        other.is_real = self.is_real[fits]
        return other


def inverted(systems: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.inv(systems), dtype=float)
    except np.linalg.LinAlgError:
        # Beside equal columns, a tiny λ is lost in rounding.
        return np.asarray(np.linalg.pinv(np.nan_to_num(systems), hermitian=True), dtype=float)

"""Sparse data with so few rows that each set's Gram matrix can be kept.

A subset's matrix is then a sum of them, and a shuffled copy's is its set's in another order.
"""

import numpy as np
from scipy import sparse

from prepablate_engine.arrays import Floats, Indices, Masks
from prepablate_engine.learners.linear.kernels.short import add_columns_to_grams, solve_duals
from prepablate_engine.learners.linear.objective import VALUE_ERROR, Objective, value_scale
from prepablate_engine.learners.linear.rows import Rows
from prepablate_engine.learners.linear.targets import Targets


class ShortData:
    def __init__(
        self,
        train: sparse.csr_array,
        test: sparse.csr_array,
        set_of_column: Indices,
        sets: int,
        targets: Targets,
        C: float,
    ) -> None:
        self._training = train.shape[0]
        columns = sparse.vstack([train, test], format="csr", dtype=float).tocsc()
        self._grams = np.zeros((sets, self._training, columns.shape[0]))
        add_columns_to_grams(Rows.of(columns.T), set_of_column.astype(np.intp), self._grams)
        # A row with a shuffled copy of one set is at most this much longer.
        self._objective = Objective.of(targets, C, test * np.sqrt(2))
        self._labels = np.arange(len(targets))
        self._signs = targets.signs(self._labels)
        self._ridges = self._objective.ridges(self._labels)
        self._supports = np.ones(self._signs.shape, dtype=bool)

    def fit(
        self, subsets: Masks, shuffled: Indices | None = None, donors: Indices | None = None
    ) -> tuple[Floats, Masks]:
        """Return (fits, labels, test rows), and which fits converged.

        Each fit may also have a copy of a set, in which each row has the values of its donor.
        """
        sets, training, rows = self._grams.shape
        subsets = subsets[:sets]
        grams = (subsets @ self._grams.reshape(sets, -1)).reshape(-1, training, rows)
        if shuffled is not None and donors is not None:
            grams += self._grams[shuffled[:sets, None], donors[:training]].take(donors, axis=2)
        values = np.empty((len(grams), len(self._labels), rows))
        squares = np.empty(values.shape[:2])
        solve_duals(grams, self._signs, self._ridges, self._supports, values, squares)
        values = values[..., training:]
        errors = VALUE_ERROR * value_scale(values)[:, None]
        passing = self._objective.passing_squares(errors, self._labels)
        return values, np.all(squares <= passing, axis=1)

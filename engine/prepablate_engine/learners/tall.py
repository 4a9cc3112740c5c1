"""One fold of a tall table, for the linear learners that solve a batch of subsets together."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from prepablate_engine.arrays import Floats, Masks, Matrix
from prepablate_engine.data.encoding import Encoded
from prepablate_engine.learners.base import Donors, Problem, Subsets
from prepablate_engine.learners.linear import costs
from prepablate_engine.learners.linear.design import Design
from prepablate_engine.learners.linear.newton import dense

Solver = Callable[[Design, Masks, Masks], tuple[Floats, Masks]]
"""As `BatchedNewton.fit`."""


class TallFold:
    """Its columns are the intercept's, the table's own and, in a shuffle, their copies."""

    def __init__(
        self, problem: Problem, encoded: Encoded, penalty: float, intercept_penalty: float | None
    ) -> None:
        """`intercept_penalty` is `None` for a model without an intercept."""
        self._set_of_column = problem.set_of_column[encoded.source]
        self._fixed = int(intercept_penalty is not None)
        penalties = np.full(self._fixed + len(self._set_of_column), penalty, dtype=float)
        penalties[: self._fixed] = intercept_penalty or 0
        train, test = self._turned(encoded.train), self._turned(encoded.test)
        if intercept_penalty == 0:
            # A free intercept makes up for any shift, and centred columns lose fewer digits.
            means = train[1:].mean(axis=1, keepdims=True)
            train[1:] -= means
            test[1:] -= means
        self._plain = Design(train, test, penalties)
        self._shuffled: tuple[int, Design] | None = None

    def _turned(self, matrix: Matrix) -> Floats:
        turned = np.ones((self._fixed + matrix.shape[1], matrix.shape[0]))
        turned[self._fixed :] = dense(matrix).T
        return turned

    def fit(self, subsets: Subsets, solvers: list[Solver], outputs: int) -> tuple[Floats, Masks]:
        """Make the first few fits with each solver, which gives `outputs` values for a row.

        Return (fits, all solvers' outputs, test rows), and which fits converged.
        """
        design = self._design(subsets.donors)
        masks = self._columns(subsets.masks, design)
        if subsets.shuffled is not None:
            masks[:, len(self._plain.train) :] = self._set_of_column == subsets.shuffled[:, None]
        rows = design.train.shape[1] + design.test.shape[1]
        masks = masks[: costs.batched_fits(rows, masks.sum(axis=1), len(solvers), outputs)]
        base = subsets.base
        near = np.logical_and.reduce(masks if base is None else self._columns(base[None], design))
        values, solved = zip(*(solve(design, masks, near) for solve in solvers), strict=True)
        return np.concatenate(values, axis=1), np.all(solved, axis=0)

    def _columns(self, sets: Masks, design: Design) -> Masks:
        columns = np.zeros((len(sets), len(design.train)), dtype=bool)
        columns[:, : self._fixed] = True
        columns[:, self._fixed : len(self._plain.train)] = sets[:, self._set_of_column]
        return columns

    def _design(self, donors: Donors | None) -> Design:
        if donors is None:
            self._shuffled = None
            return self._plain
        if self._shuffled is None or self._shuffled[0] != donors.number:
            self._shuffled, plain, own = None, self._plain, slice(self._fixed, None)
            design = Design(
                np.vstack([plain.train, plain.train[own].take(donors.train, axis=1)]),
                np.vstack([plain.test, plain.test[own].take(donors.test, axis=1)]),
                np.append(plain.penalties, plain.penalties[own]),
            )
            self._shuffled = donors.number, design
        return self._shuffled[1]


def per_label(problem: Problem, values: Floats) -> Floats:
    """With two labels, add the second's values, which are the first's negated."""
    return np.concatenate([values, -values], axis=-2) if len(problem.labels) == 2 else values


def beside(left: Matrix, right: Matrix) -> Matrix:
    if isinstance(left, sparse.csr_array):
        return sparse.hstack([left, sparse.csr_array(right)], format="csr")
    return np.hstack([left, right])


def row_costs(problem: Problem) -> Floats:
    return np.ones(len(problem.y)) if problem.weights is None else problem.weights

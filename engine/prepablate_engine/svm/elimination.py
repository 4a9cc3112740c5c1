"""Recursive feature elimination."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.svm.weights import Matrix, fit_weights


@dataclass(frozen=True)
class EliminationStep:
    values: NDArray[np.float64]
    """Decision values: (labels, test instances)."""
    converged: bool
    columns: NDArray[np.intp]
    """The survivors in ascending order, without the fixed columns."""


class Elimination:
    def __init__(
        self, train: Matrix, test: Matrix, targets: NDArray[np.float64], C: float, *, fixed: int = 0
    ) -> None:
        self._train, self._test, self._targets, self._C = train, test, targets, C
        self._free = train.shape[1] - fixed

    def step(self, size: int) -> EliminationStep:
        columns = np.arange(self._free)
        while True:
            used = np.r_[columns, self._free : self._train.shape[1]]
            fit = fit_weights(self._train[:, used], self._targets, self._C)
            if len(columns) <= size:
                values = (self._test[:, used] @ fit.weights.T).T
                return EliminationStep(values, fit.converged, columns)
            scores = (fit.weights[:, : len(columns)] ** 2).sum(axis=0).astype(np.float32)
            keep = max(size, 1 << ((len(columns) - 1).bit_length() - 1))
            columns = np.sort(columns[np.argsort(-scores, kind="stable")[:keep]])

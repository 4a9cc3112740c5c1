"""Fits on subsets of the sets of columns."""

import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.svm.weights import Matrix, fit_weights


@dataclass(frozen=True)
class Solutions:
    values: NDArray[np.float64]
    """Decision values: (subsets solved, labels, test instances)."""
    converged: NDArray[np.bool_]


class SubsetSvm:
    def __init__(
        self,
        train: Matrix,
        test: Matrix,
        set_of_column: NDArray[np.int32],
        n_sets: int,
        targets: NDArray[np.float64],
        C: float,
    ) -> None:
        self._train, self._test, self._sets = train, test, set_of_column
        self._targets, self._C = targets, C

    def fit(self, subsets: NDArray[np.bool_], base: NDArray[np.bool_] | None) -> Solutions:
        """Solve a non-empty prefix of `subsets`."""
        deadline = time.monotonic() + 0.2
        values, converged = [], []
        for subset in subsets:
            columns = np.flatnonzero(subset[self._sets])
            fit = fit_weights(self._train[:, columns], self._targets, self._C)
            values.append((self._test[:, columns] @ fit.weights.T).T)
            converged.append(fit.converged)
            if time.monotonic() > deadline:
                break
        return Solutions(np.array(values), np.array(converged))

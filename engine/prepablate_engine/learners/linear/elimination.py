"""Recursive feature elimination."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats, Indices, Matrix
from prepablate_engine.learners.linear import costs
from prepablate_engine.learners.linear.targets import Targets
from prepablate_engine.learners.linear.weights import LinearModel, fit_weights


@dataclass(frozen=True)
class EliminationStep:
    columns: Indices
    """The survivors in ascending order, without the fixed columns."""
    fit: LinearModel


class Elimination:
    """Halves the columns again and again. The last `fixed` of them always stay."""

    def __init__(
        self, train: Matrix, test: Matrix, targets: Targets, C: float, *, fixed: int = 0
    ) -> None:
        self._train, self._test, self._targets, self._C = train, test, targets, C
        self._free = train.shape[1] - fixed
        self._last: EliminationStep | None = None
        self._passed: dict[int, tuple[Indices, Floats | None]] = {}
        """The columns and the slack at each size so far, to return to the best one quickly."""
        self._gram: NDArray[np.floating] | None = None
        self._in_gram = np.zeros(train.shape[1], dtype=bool)

    def step(self, size: int) -> EliminationStep:
        """The fit on the `size` survivors. Going on to a smaller size repeats no fit."""
        last = self._last
        if last is None or len(last.columns) < min(size, self._free):
            last = self._fit(*self._passed.get(size, (np.arange(self._free), None)))
        while (count := len(last.columns)) > size:
            # In single precision, so that weights which are equal but for rounding tie.
            scores = (last.fit.weights[:, :count] ** 2).sum(axis=0).astype(np.float32)
            keep = max(size, 1 << ((count - 1).bit_length() - 1))
            best = np.argsort(-scores, kind="stable")[:keep]
            last = self._fit(np.sort(last.columns[best]), last.fit.slack)
        self._last = last
        return last

    def _fit(self, columns: Indices, start: Floats | None) -> EliminationStep:
        used = np.r_[columns, self._free : self._train.shape[1]]
        train, test = self._train[:, used], self._test[:, used]
        self._follow_with_gram(train, used)
        fit = fit_weights(train, test, self._targets, self._C, start, self._gram)
        self._passed[len(columns)] = columns, fit.slack
        return EliminationStep(columns, fit)

    def _follow_with_gram(self, train: Matrix, used: Indices) -> None:
        """Steps on binary data share a Gram matrix, from which dropped columns subtract exactly."""
        is_binary = not isinstance(train, np.ndarray) and (train.data == 1).all()
        if not (is_binary and costs.keeping_gram_pays(train.shape[0], train.size)):
            self._gram = None
            return
        # Imported here, so that tables never wait for numba.
        from prepablate_engine.learners.linear.gram import gram_of

        wanted = np.bincount(used, minlength=len(self._in_gram)) > 0
        if self._gram is None or (wanted & ~self._in_gram).any():
            self._gram = gram_of(train)
        else:
            self._gram -= gram_of(self._train[:, np.flatnonzero(self._in_gram & ~wanted)])
        self._in_gram = wanted

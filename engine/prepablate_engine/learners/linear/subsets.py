"""Fits on subsets of the sets of columns."""

from typing import Protocol

import numpy as np

from prepablate_engine.learners.linear import costs
from prepablate_engine.learners.linear.batch import (
    Batch,
    Floats,
    Indices,
    Masks,
    Matrix,
    Objective,
)
from prepablate_engine.learners.linear.guesses import Guesses
from prepablate_engine.learners.linear.newton import MAX_FACTORISED
from prepablate_engine.learners.linear.tall import TallTable
from prepablate_engine.learners.linear.targets import Targets


class Methods(Protocol):
    def solve(self, batch: Batch, base: Masks | None, doubt: Floats) -> int: ...


class SubsetSvm:
    """Any call is answered exactly. One that continues a run's rounds is answered faster."""

    def __init__(
        self,
        train: Matrix,
        test: Matrix,
        set_of_column: Indices,
        sets: int,
        targets: Targets,
        C: float,
        start: Floats | None = None,
    ) -> None:
        """`start` is a guess at the slack."""
        objective = Objective.of(targets, C, test)
        self._shape = len(targets), train.shape[0], test.shape[0]
        self._guesses = Guesses(np.ones(self._shape[:2]) if start is None else start)
        self._methods: Methods
        if isinstance(train, np.ndarray) and train.shape[1] <= min(len(train), MAX_FACTORISED):
            self._methods = TallTable(train, np.asarray(test), set_of_column, objective)
        else:
            from prepablate_engine.learners.linear.wide import WideData

            self._methods = WideData(train, test, set_of_column, sets, objective)

    def fit(self, subsets: Masks, base: Masks | None) -> Batch:
        """Solve a non-empty prefix of `subsets`. `base` is a subset that they are all close to."""
        if base is not None:
            if not self._guesses.knows(base):
                self._guesses.remember(self._solve(base[None], None))
            self._guesses.start_round(base)
        labels, training, tested = self._shape
        affordable = max(1, costs.MAX_BATCH_BYTES // (8 * labels * (training + tested)))
        batch = self._solve(subsets[:affordable], base)
        self._guesses.remember(batch)
        return batch

    def _solve(self, subsets: Masks, base: Masks | None) -> Batch:
        batch = Batch.empty(subsets, *self._shape)
        doubt = self._guesses.guess(batch, base is not None)
        return batch.head(self._methods.solve(batch, base, doubt))

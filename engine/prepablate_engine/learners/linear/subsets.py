"""The way into the solver: fits on subsets of the sets of columns."""

from dataclasses import replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats, Indices, Masks, Matrix
from prepablate_engine.learners.linear import costs
from prepablate_engine.learners.linear.fits import SubsetFits
from prepablate_engine.learners.linear.newton import dense
from prepablate_engine.learners.linear.objective import VALUE_ERROR, Objective, value_scale
from prepablate_engine.learners.linear.tall import TallTable
from prepablate_engine.learners.linear.targets import Targets
from prepablate_engine.learners.linear.warm_starts import COLD_DOUBT, WarmStarts


class Methods(Protocol):
    def solve(
        self, objective: Objective, batch: SubsetFits, base: Masks | None, doubt: Floats
    ) -> int:
        """Work on the unsolved fits in a prefix of the batch, and return its length."""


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
        self._objective = Objective.of(targets, C, test)
        self._rows = train.shape[0], test.shape[0]
        self._methods: Methods
        if is_tall := costs.is_tall(train.shape[0], train.shape[1], train.size):
            self._methods = TallTable(dense(train), dense(test), set_of_column)
        else:
            from prepablate_engine.learners.linear.wide import WideData

            self._methods = WideData(train, test, set_of_column, sets)
        self._budget = costs.TALL_BUDGET if is_tall else costs.WIDE_BUDGET
        self._starts = WarmStarts(start, self._budget.warm_starts)
        self._blocks = costs.label_blocks(len(targets), sum(self._rows))
        self._supports: dict[int, NDArray[np.uint8]] = {}
        """With several blocks of labels, each one's last supports, as bits."""
        self._usual_error = VALUE_ERROR

    def fit(self, subsets: Masks, base: Masks | None) -> SubsetFits:
        """Solve a non-empty prefix of `subsets`. `base` is a subset that they are all close to."""
        if len(self._blocks) > 1:
            return self._fit_in_blocks(subsets[:1])
        if base is not None:
            if not self._starts.knows(base):
                self._fit_warm(base[None], None)
            self._starts.start_round(base)
        fit_bytes = 8 * len(self._objective.targets) * sum(self._rows)
        return self._fit_warm(subsets[: max(1, self._budget.batch // fit_bytes)], base)

    def _fit_warm(self, subsets: Masks, base: Masks | None) -> SubsetFits:
        batch = SubsetFits.empty(subsets, len(self._objective.targets), *self._rows)
        doubt = self._starts.guess(batch, base is not None)
        batch = self._solve(self._objective, batch, base, doubt)
        self._starts.remember(batch)
        return batch

    def _fit_in_blocks(self, subset: Masks) -> SubsetFits:
        """For more labels than there is room to keep the slack of. The result has none."""
        training, tested = self._rows
        whole = SubsetFits.empty(subset, len(self._objective.targets), 0, tested)
        for number, labels in enumerate(self._blocks):
            targets = self._objective.targets.take(labels)
            block = SubsetFits.empty(subset, len(targets), training, tested)
            last = self._supports.get(number)
            block.slack[:] = 1 if last is None else np.unpackbits(last, axis=-1, count=training)
            doubt = np.full(len(targets), COLD_DOUBT)
            self._solve(replace(self._objective, targets=targets), block, None, doubt)
            self._supports[number] = np.packbits(block.slack > 0, axis=-1)
            whole.values[:, labels], whole.solved[:, labels] = block.values, block.solved
        return whole

    def _solve(
        self, objective: Objective, batch: SubsetFits, base: Masks | None, doubt: Floats
    ) -> SubsetFits:
        """Solve, and go on with the fits whose values turn out too small for that accuracy."""
        batch.errors[:] = self._usual_error if base is not None else VALUE_ERROR
        batch = batch.head(self._methods.solve(objective, batch, base, doubt))
        allowed = VALUE_ERROR * value_scale(batch.values)
        if (rough := batch.converged & (allowed < batch.errors)).any():
            batch.errors[rough], batch.solved[rough] = allowed[rough], False
            batch = batch.head(self._methods.solve(objective, batch, base, doubt))
        # The next candidates are likely to have the same scale, and then need only one pass.
        usual = np.median(allowed)
        self._usual_error = usual / 2 if usual < VALUE_ERROR else VALUE_ERROR
        return batch

"""From a learner's answers to its predictions and its held-out loss."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats, Masks
from prepablate_engine.learners.base import Answers, Kept
from prepablate_store.errors import UserError

LABEL_TIE = 1e-6
# Twice the solver's error.
VALUE_TIE = 2e-8
ROUNDING = 1e-14
# One wild value in a scored row must not outweigh all the other rows.
WORST_SLACK = 4.0


@dataclass(frozen=True)
class Scored:
    """Some fits on one fold, cut down to what the engine needs."""

    predicted: NDArray[np.int16]
    """(fits, test instances), as indices into the fold's labels."""
    mean_scores: Floats | None
    losses: Floats
    """The fold's share of each fit's loss, which is their sum over the folds."""
    values: Floats | None
    """Only if the metric needs them."""
    converged: Masks
    seconds: Floats
    kept: list[Kept] | None


@dataclass(frozen=True)
class Scoring:
    """How answers on one fold are judged."""

    gold: NDArray[np.int16]
    """Each test instance's labels as indices into the fold's, or -1."""
    weights: Floats
    """What each test instance counts in the loss."""
    paper_ties: bool
    keeps_values: bool

    def score(self, answers: Answers, seconds: Floats) -> Scored:
        values, predicted, mean_scores = answers.values, answers.predicted, None
        if values is None and self.keeps_values:
            raise UserError(
                "the metric needs decision values or probabilities; the learner has none"
            )
        if values is not None:
            top = values.max(axis=1)
            mean_scores = top.sum(axis=1) / max(top.shape[1], 1)
            if predicted is None or self.paper_ties:
                predicted = self._top_labels(values, top, predicted)
            if self.keeps_values and answers.predicted is None:
                values = _snapped(values, self._tolerance(values, VALUE_TIE))
        assert predicted is not None
        losses = self._losses(answers, predicted) @ self.weights
        needed = values if self.keeps_values else None
        return Scored(
            predicted, mean_scores, losses, needed, answers.converged, seconds, answers.kept
        )

    def _top_labels(
        self, values: Floats, top: Floats, own: NDArray[np.int16] | None
    ) -> NDArray[np.int16]:
        """Of the labels that tie for the top value, the first, which is the most frequent."""
        tied = values >= top[:, None] - self._tolerance(values, LABEL_TIE)
        first = tied.argmax(axis=1).astype(np.int16)
        if own is None:
            return first
        # An estimator that chose another label has a rule of its own, such as a vote.
        return np.where(np.take_along_axis(tied, own[:, None], axis=1)[:, 0], first, own)

    def _tolerance(self, values: Floats, at_unit_scale: float) -> Floats | float:
        """The difference between two of a fit's values that may be the solver's error alone."""
        if self.paper_ties or not values.size:
            return at_unit_scale
        low, high = values.min(axis=2, keepdims=True), values.max(axis=2, keepdims=True)
        spread = (high - low).max(axis=1, keepdims=True)
        size = np.maximum(high, -low).max(axis=1, keepdims=True)
        return np.maximum(at_unit_scale * np.minimum(spread, 1), ROUNDING * size)

    def _losses(self, answers: Answers, predicted: NDArray[np.int16]) -> Floats:
        """(fits, test instances): Brier's, or else the squared hinge, or else a miss counts 1."""
        instances, columns = np.nonzero(self.gold >= 0)
        right = slice(None), self.gold[instances, columns], instances
        if answers.probabilities is not None:
            errors = answers.probabilities.copy()
            errors[right] -= 1
        elif answers.values is not None:
            errors = 1 + answers.values
            errors[right] = 1 - answers.values[right]
            errors.clip(0, WORST_SLACK, out=errors)
        else:
            return (predicted[:, :, None] != self.gold).all(axis=2).astype(np.float64)
        return np.einsum("fli,fli->fi", errors, errors) / errors.shape[1]


def _snapped(values: Floats, tolerance: Floats | float) -> Floats:
    """Codes in the order of the values, and equal for those within `tolerance` of each other."""
    order = values.argsort(axis=2)
    steps = np.diff(np.take_along_axis(values, order, axis=2), prepend=-np.inf) > tolerance
    codes = np.empty_like(values)
    np.put_along_axis(codes, order, steps.cumsum(axis=2), axis=2)
    return codes

"""From a learner's answers to its predictions, its held-out loss and the metric's tally."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats, Masks
from prepablate_engine.learners.base import Answers, Kept
from prepablate_engine.learners.linear.objective import VALUE_ERROR, value_scale
from prepablate_engine.metrics.base import Metric, Units, block_influence
from prepablate_engine.metrics.predictions import LabelCodes, Outcomes, Predictions
from prepablate_store.errors import UserError

LABEL_TIE = 1e-6
VALUE_TIE = 2 * VALUE_ERROR
ROUNDING = 1e-14
# One wild value in a scored row must not outweigh all the other rows.
WORST_SLACK = 4.0
# With thousands of labels, the decision values are too large to copy whole.
BLOCK_CELLS = 1 << 22


@dataclass(frozen=True)
class Scored:
    """Some fits on one fold, cut down to what the engine needs."""

    predicted: Outcomes
    """(fits, test instances): the dataset's codes of labels, or numbers."""
    corrects: list[int] | None
    """A regression has none."""
    tallies: Floats
    influence: Floats | None
    """(fits, blocks), if the scoring has blocks."""
    mean_scores: Floats | None
    losses: Floats
    """The fold's share of each fit's loss, which is their sum over the folds."""
    converged: Masks
    seconds: Floats
    kept: list[Kept] | None


@dataclass(frozen=True)
class Spread:
    """Of a regression's training targets."""

    least: float
    most: float
    mean: float
    deviation: float


@dataclass(frozen=True)
class Scoring:
    """How answers on one fold are judged."""

    metric: Metric
    baseline: Predictions
    """What could be said of the test instances without features. Its truth is that of any fit."""
    weights: Floats
    """What each test instance counts in the loss."""
    paper_ties: bool = False
    spread: Spread | None = None
    blocks: Units | None = None
    """Independent parts of the instances, if the error of the score is to be measured by them."""

    def score(self, answers: Answers, seconds: Floats) -> Scored:
        mean_scores = corrects = influence = None
        if self.spread:
            predictions, losses = self._of_numbers(answers, self.spread)
        else:
            predictions, losses, mean_scores = self._of_labels(answers)
            corrects = predictions.hits.sum(axis=1).tolist()
        if self.blocks is not None:
            influence = block_influence(self.metric, predictions, self.blocks)
        return Scored(
            predictions.predicted,
            corrects,
            self.metric.tally(predictions),
            influence,
            mean_scores,
            losses,
            answers.converged,
            seconds,
            answers.kept,
        )

    def _of_numbers(self, answers: Answers, spread: Spread) -> tuple[Predictions, Floats]:
        """The loss is the squared error as a share of the variance, so it has no units."""
        predicted = answers.predicted
        if predicted is None or not np.isfinite(predicted.sum()):
            raise UserError("a fit predicted NaN or infinity")
        # As with `WORST_SLACK`, one wild value in a scored row must not outweigh the other rows.
        errors = predicted.clip(spread.least - spread.deviation, spread.most + spread.deviation)
        errors = (errors - self.baseline.truth) / spread.deviation
        predictions = replace(self.baseline, predicted=predicted, fitted=answers.fitted)
        return predictions, errors**2 @ self.weights

    def _of_labels(self, answers: Answers) -> tuple[Predictions, Floats, Floats | None]:
        """The predictions, the losses and the mean top values."""
        values, predicted, mean_scores = answers.values, answers.predicted, None
        if values is None and self.metric.needs_values:
            raise UserError(
                "the metric needs decision values or probabilities; the learner has none"
            )
        if values is not None:
            top = values.max(axis=1)
            mean_scores = top.sum(axis=1) / max(top.shape[1], 1)
            if predicted is None or self.paper_ties:
                predicted = top_labels(values, top, self._tolerance(values, LABEL_TIE), predicted)
            if self.metric.needs_ranks and answers.predicted is None:
                values = snapped(values, self._tolerance(values, VALUE_TIE))
        assert predicted is not None
        step = max(1, BLOCK_CELLS // (1 if values is None else len(values) * values.shape[1]))
        losses = np.zeros(len(predicted))
        for first in range(0, len(self.weights), step):
            block = slice(first, first + step)
            losses += self._losses(answers, predicted, block) @ self.weights[block]
        predictions = replace(
            self.baseline,
            predicted=np.asarray(self.baseline.value_labels, np.int16)[predicted],
            values=values,
            probabilities=answers.probabilities,
            fitted=answers.fitted,
        )
        return predictions, losses, mean_scores

    @cached_property
    def _gold(self) -> LabelCodes:
        """Each test instance's labels as indices into the fold's, or -1."""
        labels = np.asarray(self.baseline.value_labels)
        # The last place is for the padding, -1.
        place_in_fold = np.full(self.baseline.label_count + 1, -1, dtype=np.int16)
        place_in_fold[labels] = np.arange(len(labels))
        return place_in_fold[self.baseline.gold]

    def _tolerance(self, values: Floats, at_unit_scale: float) -> Floats | float:
        """The difference between two of a fit's values that may be the solver's error alone."""
        if self.paper_ties or not values.size:
            return at_unit_scale
        size = np.maximum(values.max(axis=(1, 2)), -values.min(axis=(1, 2)))
        return np.maximum(at_unit_scale * value_scale(values), ROUNDING * size)[:, None, None]

    def _losses(self, answers: Answers, predicted: NDArray[np.int16], block: slice) -> Floats:
        """(fits, test instances): Brier's, or else the squared hinge, or else a miss counts 1."""
        gold = self._gold[block]
        instances, columns = np.nonzero(gold >= 0)
        right = slice(None), gold[instances, columns], instances
        if answers.probabilities is not None:
            errors = answers.probabilities[..., block].copy()
            errors[right] -= 1
        elif answers.values is not None:
            errors = 1 + answers.values[..., block]
            errors[right] = 1 - answers.values[..., block][right]
            errors.clip(0, WORST_SLACK, out=errors)
        else:
            return (predicted[:, block, None] != gold).all(axis=2).astype(np.float64)
        return np.einsum("fli,fli->fi", errors, errors) / errors.shape[1]


def top_labels(
    values: Floats, top: Floats, tolerance: Floats | float, own: NDArray[np.int16] | None = None
) -> NDArray[np.int16]:
    """Of the labels that tie for the `top` value, the first, which is the most frequent."""
    tied = values >= top[:, None] - tolerance
    first = tied.argmax(axis=1).astype(np.int16)
    if own is None:
        return first
    # An estimator that chose another label has a rule of its own, such as a vote.
    return np.where(np.take_along_axis(tied, own[:, None], axis=1)[:, 0], first, own)


def snapped(values: Floats, tolerance: Floats | float) -> Floats:
    """Codes in the order of the values, and equal for those within `tolerance` of each other."""
    codes = np.empty_like(values)
    for label in range(values.shape[1]):
        own = values[:, label : label + 1]
        order = own.argsort(axis=2)
        steps = np.diff(np.take_along_axis(own, order, axis=2), prepend=-np.inf) > tolerance
        np.put_along_axis(codes[:, label : label + 1], order, steps.cumsum(axis=2), axis=2)
    return codes

"""One exact fit, with its weights."""

from dataclasses import dataclass

import numpy as np

from prepablate_engine.arrays import Floats, Matrix
from prepablate_engine.learners.linear import costs
from prepablate_engine.learners.linear.newton import Newton
from prepablate_engine.learners.linear.objective import VALUE_ERROR, Objective
from prepablate_engine.learners.linear.subsets import SubsetSvm
from prepablate_engine.learners.linear.targets import Targets


@dataclass(frozen=True)
class LinearModel:
    weights: Floats
    """(labels, columns)."""
    values: Floats
    """(labels, test instances)."""
    slack: Floats | None
    """To start a similar fit from, unless there are too many labels to keep it."""
    converged: bool


def fit_weights(
    train: Matrix, test: Matrix, targets: Targets, C: float, start: Floats | None = None
) -> LinearModel:
    """`start` is the slack of a similar fit."""
    (rows, columns), tested = train.shape, test.shape[0]
    one_set, everything = np.zeros(columns, dtype=np.intp), np.ones(columns, dtype=bool)
    weights, values = np.empty((len(targets), columns)), np.empty((len(targets), tested))
    blocks, converged = costs.label_blocks(len(targets), rows + tested), True
    for block in blocks:
        part = targets.take(block)
        fit = SubsetSvm(train, test, one_set, 1, part, C, start).fit(np.ones((1, 1), bool), None)
        slack, signs = fit.slack[0], part.signs(slice(None))
        weights[block] = 2 * C * signs * part.costs(slice(None)) * np.maximum(slack, 0) @ train
        values[block], converged = fit.values[0], converged and bool(fit.converged[0])
        # With large values that sum cancels its own digits, so the weights are solved for.
        gaps = abs(1 - signs * (weights[block] @ train.T) - slack).max(axis=1)
        for label in np.flatnonzero(gaps > 100 * VALUE_ERROR):
            newton = Newton(
                train.astype(float, copy=False), test, Objective.of(part, C, test), label
            )
            weights[block][label], is_solved = newton.solve(everything, slack[label], VALUE_ERROR)
            converged &= is_solved
    return LinearModel(weights, values, slack if len(blocks) == 1 else None, converged)

"""One exact fit, with its weights."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats, Matrix
from prepablate_engine.learners.linear import costs
from prepablate_engine.learners.linear.fits import SubsetFits
from prepablate_engine.learners.linear.newton import Newton
from prepablate_engine.learners.linear.objective import VALUE_ERROR, Objective
from prepablate_engine.learners.linear.subsets import SubsetSvm
from prepablate_engine.learners.linear.targets import Targets

WHOLE = np.ones((1, 1), dtype=bool)
"""The only subset, when all columns are in one set."""
MAX_EPOCHS = 2000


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
    train: Matrix,
    test: Matrix,
    targets: Targets,
    C: float,
    start: Floats | None = None,
    gram: NDArray[np.floating] | None = None,
) -> LinearModel:
    """`start` is the slack of a similar fit, and `gram` is `gram_of(train)` if that is at hand."""
    blocks = costs.label_blocks(len(targets), train.shape[0] + test.shape[0])
    weights, converged = np.empty((len(targets), train.shape[1])), True
    for block in blocks:
        objective = Objective.of(targets.take(block), C, test)
        fit = None if gram is None else _fit_on_gram(gram, objective, start)
        if fit is None or not fit.converged.all():
            one_set = np.zeros(train.shape[1], dtype=np.intp)
            fit = SubsetSvm(train, test, one_set, 1, objective.targets, C, start).fit(WHOLE, None)
        slack, labels = fit.slack[0], np.arange(len(objective.targets))
        signs = objective.targets.signs(labels)
        weights[block] = signs * np.maximum(slack, 0) / objective.ridges(labels) @ train
        # With large values that sum cancels its own digits. A sample of rows shows if it has.
        sample = slice(None, None, 1 + train.shape[0] // 200)
        gaps = 1 - signs[:, sample] * (weights[block] @ train[sample].T) - slack[:, sample]
        for label in np.flatnonzero(abs(gaps).max(axis=1) > VALUE_ERROR):
            newton = Newton(train.astype(float, copy=False), test, objective, int(label))
            used = np.ones(train.shape[1], dtype=bool)
            weights[block][label], fit.solved[0, label] = newton.solve(
                used, slack[label], VALUE_ERROR
            )
        converged &= bool(fit.converged[0])
    return LinearModel(weights, weights @ test.T, slack if len(blocks) == 1 else None, converged)


def _fit_on_gram(
    gram: NDArray[np.floating], objective: Objective, start: Floats | None
) -> SubsetFits:
    from prepablate_engine.learners.linear.descent import solve_on_gram

    fit = SubsetFits.empty(WHOLE, len(objective.targets), gram.shape[1], 0)
    fit.slack[:] = 1 if start is None else start
    solve_on_gram(gram, objective, fit, 0, MAX_EPOCHS)
    return fit

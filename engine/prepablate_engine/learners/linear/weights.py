"""One exact fit, with its weights."""

from dataclasses import dataclass

import numpy as np

from prepablate_engine.learners.linear.batch import Floats, Matrix
from prepablate_engine.learners.linear.subsets import SubsetSvm
from prepablate_engine.learners.linear.targets import Targets


@dataclass(frozen=True)
class Fit:
    weights: Floats
    """(labels, columns)."""
    values: Floats
    """(labels, test instances)."""
    slack: Floats
    converged: bool


def fit_weights(
    train: Matrix, test: Matrix, targets: Targets, C: float, start: Floats | None = None
) -> Fit:
    """`start` is the slack of a similar fit."""
    one_set = np.zeros(train.shape[1], dtype=np.intp)
    svm = SubsetSvm(train, test, one_set, 1, targets, C, start)
    batch = svm.fit(np.ones((1, 1), dtype=bool), None)
    duals = (
        2
        * C
        * targets.signs(slice(None))
        * targets.costs(slice(None))
        * np.maximum(batch.slack[0], 0)
    )
    return Fit(duals @ train, batch.values[0], batch.slack[0], bool(batch.converged[0]))

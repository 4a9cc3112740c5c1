"""One exact fit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Matrix = csr_array | NDArray[np.float64]


@dataclass(frozen=True)
class Weights:
    weights: NDArray[np.float64]
    """(labels, columns)."""
    converged: bool


def fit_weights(train: Matrix, targets: NDArray[np.float64], C: float) -> Weights:
    """Minimise |w|²/2 + C Σ max(0, 1 - y w·x)² for each row y of `targets`."""
    ridge = 0.5 / C
    train = train.astype(np.float64)
    dual = train.shape[0] < train.shape[1]
    gram = _dense(train @ train.T) if dual else np.empty((0, 0))
    weights = np.zeros((len(targets), train.shape[1]))
    converged = True
    for w, y in zip(weights, targets, strict=True):
        slack = np.ones(len(y))
        for _ in range(200):
            on = np.flatnonzero(slack > 0)
            rows = train[on]
            if dual:
                goal = rows.T @ np.linalg.solve(gram[on][:, on] + ridge * np.eye(len(on)), y[on])
            else:
                hessian = _dense(rows.T @ rows) + ridge * np.eye(len(w))
                goal = np.linalg.solve(hessian, rows.T @ y[on])
            new = 1 - y * (train @ goal)
            if (abs(new[(new > 0) != (slack > 0)]) < 1e-12).all():
                w[:] = goal
                break
            step = 1.0
            while _loss(w + step * (goal - w), slack + step * (new - slack), ridge) > _loss(
                w, slack, ridge
            ) * (1 + 1e-13):
                step /= 2
            w += step * (goal - w)
            slack += step * (new - slack)
        else:
            converged = False
    return Weights(weights, converged)


def _loss(w: NDArray[np.float64], slack: NDArray[np.float64], ridge: float) -> float:
    return ridge * (w @ w) + (np.maximum(slack, 0) ** 2).sum()


def _dense(matrix: Matrix) -> NDArray[np.float64]:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()

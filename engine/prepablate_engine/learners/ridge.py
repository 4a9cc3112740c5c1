"""The default learner for a numeric target: ridge regression, as scikit-learn's `Ridge`."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from prepablate_engine.arrays import Floats, Indices, Matrix
from prepablate_engine.data.encoding import Encoded
from prepablate_engine.learners.base import Answers, Problem, Session, Shape, Subsets
from prepablate_engine.learners.linear import costs
from prepablate_engine.learners.linear.least_squares import LeastSquares
from prepablate_engine.learners.tall import TallFold, beside, row_costs

TOLERANCE = 1e-12
"""Of conjugate gradients, which scikit-learn uses on sparse data."""
MAX_SOLVED_CELLS = 200_000
"""A matrix up to this size is solved directly in less time than it takes to set those up."""


@dataclass(frozen=True)
class Ridge:
    alpha: float

    name = "ridge"
    shares_work = takes_weights = intercept = True
    has_probabilities = False

    @property
    def settings(self) -> dict[str, Any]:
        return {"alpha": self.alpha}

    def label_shares(self, label_counts: Indices, parts: int) -> list[Indices]:
        return [np.arange(len(label_counts))]

    def work(self, shape: Shape, fits: int) -> float:
        return shape.nonzeros * fits**0.5

    def memory(self, shape: Shape) -> int:
        return costs.memory_needed(
            shape.train, shape.test, shape.columns, shape.nonzeros, shape.sets, labels=1
        )

    def open(self, problem: Problem, share: Indices) -> Session:
        encoded = problem.encode()
        rows, columns = encoded.train.shape
        if costs.is_tall(rows, columns, encoded.train.size):
            return TallSession(self, problem, encoded)
        return WideSession(self, problem, encoded)

    def weights(self, problem: Problem, train: Matrix) -> tuple[Floats, bool]:
        """Fit all of `train`. Return (1, columns), intercept last, and that it converged."""
        if not train.shape[1]:
            return np.array([[np.average(problem.y, weights=row_costs(problem))]]), True
        if self.alpha and train.shape[0] * train.shape[1] <= MAX_SOLVED_CELLS:
            with suppress(np.linalg.LinAlgError):
                return _solved(train, problem.y, row_costs(problem), self.alpha)[None], True
        from sklearn import linear_model

        model = linear_model.Ridge(self.alpha, tol=TOLERANCE)
        model.fit(train.astype(float, copy=False), problem.y, row_costs(problem))
        return np.append(model.coef_, model.intercept_)[None], True


def _solved(train: Matrix, targets: Floats, row_weights: Floats, alpha: float) -> Floats:
    """The weights, intercept last, from the smaller of the two Gram matrices."""
    dense = train.toarray() if isinstance(train, csr_array) else train
    shares, roots = row_weights / row_weights.sum(), np.sqrt(row_weights)
    means, mean_target = shares @ dense, shares @ targets
    x, y = (dense - means) * roots[:, None], (targets - mean_target) * roots
    is_wide = x.shape[1] > len(x)
    system = (x @ x.T if is_wide else x.T @ x) + alpha * np.eye(min(x.shape))
    weights = x.T @ np.linalg.solve(system, y) if is_wide else np.linalg.solve(system, x.T @ y)
    return np.append(weights, mean_target - means @ weights)


class TallSession:
    def __init__(self, learner: Ridge, problem: Problem, encoded: Encoded) -> None:
        self._fold = TallFold(problem, encoded, learner.alpha, intercept_penalty=0)
        # Far from zero, a target would lose digits in the sums.
        self._mean = problem.y.mean()
        self._solver = LeastSquares(problem.y[None] - self._mean, row_costs(problem))

    def fit(self, subsets: Subsets) -> Answers:
        values, converged = self._fold.fit(subsets, [self._solver.fit], outputs=1)
        return Answers(converged, predicted=values[:, 0] + self._mean)


class WideSession:
    """One plain fit at a time."""

    def __init__(self, learner: Ridge, problem: Problem, encoded: Encoded) -> None:
        self._learner, self._problem, self._encoded = learner, problem, encoded
        self._set_of_column = problem.set_of_column[encoded.source]

    def fit(self, subsets: Subsets) -> Answers:
        encoded, used = self._encoded, np.flatnonzero(subsets.masks[0, self._set_of_column])
        train, test = encoded.train[:, used], encoded.test[:, used]
        if subsets.shuffled is not None and (donors := subsets.donors):
            copied = np.flatnonzero(self._set_of_column == subsets.shuffled[0])
            train = beside(train, encoded.train[:, copied][donors.train])
            test = beside(test, encoded.test[:, copied][donors.test])
        [weights], converged = self._learner.weights(self._problem, train)
        return Answers(np.array([converged]), predicted=(test @ weights[:-1] + weights[-1])[None])

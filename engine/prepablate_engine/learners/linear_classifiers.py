"""Logistic and ridge regression on our own solver, where it gives the same model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn import linear_model
from sklearn.linear_model import LogisticRegression, RidgeClassifier

from prepablate_engine.arrays import Floats, Indices
from prepablate_engine.data.encoding import Encoded
from prepablate_engine.data.values import Values
from prepablate_engine.learners.base import Answers, Learner, Problem, Shape, Subsets
from prepablate_engine.learners.catalogue import is_short_named
from prepablate_engine.learners.estimator import Estimator, EstimatorSession
from prepablate_engine.learners.linear import costs
from prepablate_engine.learners.linear.batched import BatchedNewton
from prepablate_engine.learners.linear.least_squares import LeastSquares
from prepablate_engine.learners.linear.losses import Logistic, Multinomial, softmax
from prepablate_engine.learners.ridge import Ridge
from prepablate_engine.learners.tall import Solver, TallFold, per_label, row_costs
from prepablate_engine.settings import Method


def on_shared_solver(learner: Estimator, method: Method, values: Values) -> Learner:
    """`learner` itself, unless our solver can stand in for it.

    The user's own `LogisticRegression` is fitted as given, since it stops short of the optimum.
    """
    classifier = learner.classifier.open()
    is_logistic = type(classifier) is LogisticRegression and is_short_named(method.learner)
    is_ridge = type(classifier) in (RidgeClassifier, linear_model.Ridge)
    is_plainly_encoded = learner.feeding.given is None and not learner.feeding.in_place
    if not ((is_logistic or is_ridge) and is_plainly_encoded):
        return learner
    if isinstance(values, csr_array):
        rows, columns = values.shape
        if not costs.is_tall(rows, columns, values.nnz):
            return learner
    usual, params = type(classifier)().get_params(), classifier.get_params()
    changed = {name for name in params if repr(params[name]) != repr(usual[name])}
    if not changed <= {"C", "alpha", "class_weight", "random_state"}:
        return learner
    penalty = 1 / classifier.C if is_logistic else classifier.alpha
    is_usual = (
        np.ndim(penalty) == 0 and penalty > 0 and params.get("class_weight") in (None, "balanced")
    )
    if not is_usual:
        return learner
    if type(classifier) is linear_model.Ridge:
        return Ridge(float(penalty))
    return LinearClassifier(
        **vars(replace(learner, settings=learner.settings | {"solver": "shared"})),
        is_logistic=is_logistic,
        penalty=float(penalty),
        weighs_labels=learner.balanced or params["class_weight"] == "balanced",
    )


@dataclass(frozen=True)
class LinearClassifier(Estimator):
    is_logistic: bool
    penalty: float
    """The λ of `Design.penalties`."""
    weighs_labels: bool

    shares_work = True

    def work(self, shape: Shape, fits: int) -> float:
        return shape.nonzeros * fits**0.5

    def open(self, problem: Problem, share: Indices) -> Any:
        encoded, labels = problem.encode(), len(problem.labels)
        rows, columns = encoded.train.shape
        unknowns = columns * (labels if labels > 2 else 1) * self.is_logistic
        is_small = unknowns <= costs.MAX_BATCHED and rows * labels <= costs.MAX_BATCHED_TARGETS
        if labels > 1 and is_small and costs.is_tall(rows, columns, encoded.train.size):
            return TallSession(self, problem, encoded)
        return EstimatorSession(self, problem)


class TallSession:
    def __init__(self, learner: LinearClassifier, problem: Problem, encoded: Encoded) -> None:
        self._learner, self._problem = learner, problem
        self._fold = TallFold(problem, encoded, learner.penalty, intercept_penalty=0)
        labels, weights = len(problem.labels), self._row_weights()
        self._outputs = labels if labels > 2 else 1
        signs = np.where(problem.y == np.arange(self._outputs)[:, None], 1.0, -1.0)
        self._solver: Solver
        if not learner.is_logistic:
            self._solver = LeastSquares(signs, weights).fit
        elif labels == 2:
            self._solver = BatchedNewton(Logistic(signs[0], weights)).fit
        else:
            self._solver = BatchedNewton(Multinomial(problem.y, labels, weights)).fit

    def _row_weights(self) -> Floats:
        y, weights = self._problem.y, row_costs(self._problem)
        if not self._learner.weighs_labels:
            return weights
        # Of the two, only scikit-learn's logistic regression counts rows by their weights.
        totals = np.bincount(y, weights if self._learner.is_logistic else None)
        return weights * totals.sum() / (len(totals) * totals[y])

    def fit(self, subsets: Subsets) -> Answers:
        values, converged = self._fold.fit(subsets, [self._solver], self._outputs)
        values = per_label(self._problem, values)
        if not self._learner.is_logistic:
            return Answers(converged, values)
        # With two labels, each one's value is the whole of its log-odds.
        probabilities = softmax(values if self._outputs > 1 else values / 2)
        if self._outputs > 1 and self._learner.metric == "roc_auc":
            # Scikit-learn's scorer ranks by these.
            predicted = values.argmax(axis=1).astype(np.int16)
            return Answers(converged, probabilities, predicted, probabilities=probabilities)
        return Answers(converged, values, probabilities=probabilities)

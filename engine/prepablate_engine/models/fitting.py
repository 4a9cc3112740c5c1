"""One dataset's classifier: fitted on all its training instances, and calibrated on folds."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from prepablate_engine.arrays import Floats, Indices, Masks, Matrix
from prepablate_engine.data.containers import take_columns, take_rows
from prepablate_engine.data.encoding import Encoded, Encoding
from prepablate_engine.data.folds import Fold
from prepablate_engine.data.vectors import VectorRule, WithVectors
from prepablate_engine.learners.base import Problem, Subsets
from prepablate_engine.learners.catalogue import SHORT_NAMES
from prepablate_engine.learners.estimator import Estimator, EstimatorSession
from prepablate_engine.learners.feeds import EncodedFeed
from prepablate_engine.learners.linear.objective import value_scale
from prepablate_engine.learners.linear_classifiers import LinearClassifier, TallSession
from prepablate_engine.learners.scoring import LABEL_TIE
from prepablate_engine.models.calibration import Calibration
from prepablate_engine.models.model import Classifier
from prepablate_engine.models.predictors import Linear, Pickled, Predictor
from prepablate_engine.planning.data import Split
from prepablate_engine.planning.setup import Setup
from prepablate_engine.settings import DEFAULT_FOLDS

# Once every label has this many out-of-fold instances, further folds are not worth their fits.
ENOUGH_TO_CALIBRATE = 1000
MAX_CALIBRATION_FOLDS = 10
LINEAR_LEARNERS = ("logistic", "ridge", "sgd", "linear-svc", "lda")


class Fitting:
    """Fits of one setup on one subset of its sets."""

    def __init__(self, setup: Setup, sets: Masks) -> None:
        self._setup, self._data = setup, setup.data
        self._used: Masks = sets[setup.grouping.set_of_column]
        self._places = np.flatnonzero(self._used)
        self.converged = True

    def classifier(self, *, studied: bool) -> Classifier:
        dataset, whole = self._data.dataset, self._data.whole
        predictor, labels = self._predictor(replace(whole, test=whole.train[:1]))
        return Classifier(
            [self._data.labels.names[label] for label in labels],
            dataset.columns.gather(self._places),
            list(compress(dataset.column_types, self._used)),
            predictor,
            self._calibration(labels),
            len(whole.train),
            studied,
            self._setup.positive,
            self._vector_rules(whole.train),
        )

    def _calibration(self, labels: Indices) -> Calibration:
        values, right = [np.zeros((len(labels), 0))], [np.zeros((len(labels), 0), bool)]
        weights = [np.zeros(0)]
        for fold in self._folds() if len(labels) > 1 else []:
            predictor, known = self._predictor(fold)
            evidence = predictor.outputs(self._instances(fold.test, fold.train)).evidence
            # A label that the fold's training part lacks is as unlikely as any.
            by_label = np.tile(evidence.min(axis=0), (len(labels), 1))
            by_label[known] = evidence
            values.append(by_label[labels])
            right.append((self._data.labels.gold[fold.test] == labels[:, None, None]).any(axis=2))
            given = self._data.weights(fold.test)
            weights.append(np.ones(len(fold.test)) if given is None else given)
            if np.hstack(right).sum(axis=1).min() >= ENOUGH_TO_CALIBRATE:
                break
        return Calibration.fit(np.hstack(values), np.hstack(right), np.hstack(weights))

    def _folds(self) -> list[Fold]:
        """Folds of the training instances. The study's own serve, unless there are too many."""
        split, method = self._setup.selection, self._setup.method
        if self._data.fixed_splits:
            return split.folds[-MAX_CALIBRATION_FOLDS:]
        if not method.cv or len(split.folds) > MAX_CALIBRATION_FOLDS:
            split = self._data.cross_validation(self._data.train, DEFAULT_FOLDS, method.seed)
        return [fold for fold in split.folds if len(fold.train) and len(fold.test)]

    def _instances(self, rows: Indices, train: Indices) -> Any:
        """In the form that new instances will have, for a fit on the rows in `train`."""
        learner = self._setup.learner
        if isinstance(learner, Estimator) and learner.feeding.given is not None:
            places = np.flatnonzero(np.isin(learner.feeding.layout, self._places)).tolist()
            return take_columns(take_rows(learner.feeding.given, rows), places)
        if isinstance(values := self._data.dataset.values, WithVectors):
            return values.with_columns(self._places).encoded(self._vector_rules(train), rows)
        return values[rows][:, self._places]

    def _vector_rules(self, train: Indices) -> list[VectorRule]:
        if not isinstance(values := self._data.dataset.values, WithVectors):
            return []
        return values.with_columns(self._places).fit_rules(train)

    def _predictor(self, fold: Fold) -> tuple[Predictor, Indices]:
        """A fit on the fold's training part, and the dataset's label for each of its outputs."""
        problem, learner = self._setup.problem(Split([fold], fold.test), 0), self._setup.learner
        majority = Linear(np.zeros((0, len(fold.labels))), np.zeros(len(fold.labels)))
        if problem.is_regression:
            mean = np.average(problem.y, weights=problem.weights)
            majority = replace(majority, intercepts=np.array([mean]))
        has_one_label = len(fold.labels) == 1 and not problem.is_regression
        if has_one_label or not self._data.occurrences[self._places].any():
            return majority, fold.labels
        if not isinstance(learner, Estimator):
            return self._on_own_solver(learner, problem), fold.labels
        session = learner.open(problem, np.arange(len(fold.labels)))
        if not isinstance(session, EstimatorSession):
            return self._on_own_solver(learner, problem), fold.labels
        if not (fit := session.fitted(self._used)):
            return majority, fold.labels
        estimator, feed, answers = fit
        self.converged &= bool(answers.converged.all())
        pickled = Pickled(estimator, feed, learner.config, self._setup.paper_ties)
        predictor, order = _as_weights(pickled) or (pickled, np.arange(len(fold.labels)))
        return predictor, fold.labels[order]

    def _on_own_solver(self, learner: Any, problem: Problem) -> Linear:
        train, encoding = self._instances(problem.train, problem.train), None
        if isinstance(train, pl.DataFrame):
            encoding = Encoding.fit(train, np.arange(len(train)))
            train = encoding.apply(train, np.arange(len(train)))
        is_probed = isinstance(learner, LinearClassifier)
        weights, converged = (
            _probed(learner, problem, train) if is_probed else learner.weights(problem, train)
        )
        self.converged &= converged
        intercepts = weights[:, -1] if weights.shape[1] > train.shape[1] else np.zeros(len(weights))
        weights = np.ascontiguousarray(weights[:, : train.shape[1]].T)
        if self._setup.paper_ties:
            # These models have millions of weights, whose rounding stays far below a tie.
            return Linear(weights.astype(np.float32), intercepts, tie=LABEL_TIE)
        tie = LABEL_TIE * float(value_scale((train @ weights).T[None])[0])
        normalised = is_probed and learner.is_logistic and len(intercepts) > 2
        return Linear(weights, intercepts, encoding, tie, normalised)


def _probed(learner: LinearClassifier, problem: Problem, train: Matrix) -> tuple[Floats, bool]:
    """The weights and intercepts of a solver that gives only decision values.

    A row of zeros scores the intercept, and a unit row the intercept plus one weight.
    """
    width = train.shape[1]
    probes: Matrix = np.eye(width + 1, width)
    probes = csr_array(probes) if isinstance(train, csr_array) else probes
    whole = replace(problem, set_of_column=np.zeros(1, np.int32), set_count=1)
    encoded = Encoded(train, probes, np.zeros(width, np.intp))
    session = TallSession(replace(learner, metric=None), whole, encoded)
    answers = session.fit(Subsets(np.ones((1, 1), bool)))
    assert answers.values is not None
    weights = answers.values[0]
    weights[:, :-1] -= weights[:, -1:]
    return weights, bool(answers.converged[0])


def _as_weights(pickled: Pickled) -> tuple[Linear, Indices] | None:
    """One of scikit-learn's linear models as plain numbers, with the order of its labels."""
    fitted, labels, feed = pickled.estimator.classifier, pickled.estimator.labels, pickled.feed
    path = f"{type(fitted).__module__.partition('._')[0]}.{type(fitted).__name__}"
    name = next((name for name in LINEAR_LEARNERS if SHORT_NAMES[name] == path), None)
    if name is None or not isinstance(feed, EncodedFeed) or feed.places is not None:
        return None
    weights = np.atleast_2d(fitted.coef_).T
    intercepts = np.broadcast_to(fitted.intercept_, weights.shape[1]).astype(np.float64)
    if len(labels) == 2:
        weights, intercepts = np.hstack([-weights, weights]), np.append(-intercepts, intercepts)
    # scikit-learn sorts its labels, and gives a tie to the first.
    order = np.arange(len(labels)) if pickled.paper_ties else labels.argsort()
    own = labels.argsort().argsort()[order]
    normalised = name in ("logistic", "lda") and len(labels) > 2
    tie = LABEL_TIE * pickled.paper_ties
    return Linear(weights[:, own], intercepts[own], feed.encoding, tie, normalised), order

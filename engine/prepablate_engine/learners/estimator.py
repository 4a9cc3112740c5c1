"""Any scikit-learn classifier as a learner: one plain fit for each subset and fold."""

import random
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from prepablate_engine.data.encoding import encode_frame
from prepablate_engine.files.limits import MAX_DENSE_BYTES, MIB
from prepablate_engine.learners.answers import LABEL_TIE
from prepablate_engine.learners.base import Answers, Indices, Masks, Problem, Shape, Subsets
from prepablate_engine.learners.catalogue import build_classifier, standard_name
from prepablate_engine.learners.identity import Parcel, identity
from prepablate_engine.settings import Method
from prepablate_store.errors import UserError


@dataclass(frozen=True)
class Trial:
    """An unfitted classifier, and the columns that it gets."""

    classifier: Any
    train: Any
    test: Any


class Columns(Protocol):
    """One fold's data, in the form in which a classifier gets it."""

    def trial(self, classifier: Any, used: Masks) -> Trial | None:
        """`used` marks columns of the dataset. `None` if they leave nothing to learn from."""


@dataclass(frozen=True)
class Estimator:
    name: str
    settings: dict[str, Any]
    classifier: Parcel
    seed: int
    metric: str | None
    label_values: Mapping[str, Any] | None = None
    """The labels as the user had them, where that was not as text."""

    shares_work = False

    def label_shares(self, label_counts: Indices, parts: int) -> list[Indices]:
        return [np.arange(len(label_counts))]

    def work(self, shape: Shape, fits: int) -> float:
        return float(shape.nonzeros) * fits

    def memory(self, shape: Shape) -> int:
        return 50 * MIB + 24 * shape.nonzeros

    def open(self, problem: Problem, share: Indices) -> "EstimatorSession":
        return EstimatorSession(self, problem)

    def columns(self, problem: Problem, classifier: Any) -> Columns:
        return EncodedColumns(problem, classifier)


def named_learner(method: Method) -> Estimator:
    name = standard_name(method.learner)
    return estimator_learner(name, build_classifier(name, method.params), method)


def estimator_learner(name: str, classifier: Any, method: Method) -> Estimator:
    """A learner that fits seeded copies of `classifier`."""
    classifier = _unfitted_copy(classifier)
    params = classifier.get_params() if hasattr(classifier, "get_params") else {}
    for param, value in params.items():
        own_name = param.rpartition("__")[2]
        if own_name == "random_state" and value is None:
            classifier.set_params(**{param: method.seed})
        elif own_name == "decision_function_shape":
            # A value for each label and not for each pair. It changes no prediction.
            classifier.set_params(**{param: "ovr"})
    settings = {"estimator": identity(classifier), "seed": method.seed}
    return Estimator(name, settings, Parcel(classifier), method.seed, method.metric)


def _unfitted_copy(classifier: Any) -> Any:
    from sklearn.base import clone

    return clone(classifier, safe=False)


class EncodedColumns:
    """Floats: sparse where the data is, unless the classifier says that it takes no such input."""

    def __init__(self, problem: Problem, classifier: Any) -> None:
        tags = classifier.__sklearn_tags__() if hasattr(classifier, "__sklearn_tags__") else None
        self._takes_sparse = bool(tags and tags.input_tags.sparse)
        if tags and tags.input_tags.positive_only and not isinstance(problem.values, csr_array):
            encoded = encode_frame(problem.values, problem.train, problem.test, standardise=False)
        else:
            encoded = problem.encode()
        self._encoded = encoded

    def trial(self, classifier: Any, used: Masks) -> Trial | None:
        columns = np.flatnonzero(used[self._encoded.source])
        train, test = self._encoded.train[:, columns], self._encoded.test[:, columns]
        if not isinstance(train, csr_array):
            return Trial(classifier, train, test) if train.any() else None
        if not train.nnz:
            return None
        train, test = _narrow_floats(train), _narrow_floats(test)
        dense_bytes = 8 * len(columns) * (train.shape[0] + test.shape[0])
        # Past the limit, the classifier may yet cope, and if not it says so.
        if self._takes_sparse or dense_bytes > MAX_DENSE_BYTES:
            return Trial(classifier, train, test)
        return Trial(classifier, train.toarray(), test.toarray())


def _narrow_floats(matrix: csr_array) -> csr_array:
    """Most of scikit-learn takes only 32-bit indices."""
    structure = (part.astype(np.int32, copy=False) for part in (matrix.indices, matrix.indptr))
    return csr_array((matrix.data.astype(np.float64), *structure), matrix.shape)


class EstimatorSession:
    def __init__(self, learner: Estimator, problem: Problem) -> None:
        self._learner = learner
        self._problem = problem
        self._classifier = _unfitted_copy(learner.classifier.open())
        self._columns = learner.columns(problem, self._classifier)
        self._labels = _label_values(learner, problem.labels, self._classifier)
        self._place_of_label = {label: place for place, label in enumerate(self._labels.tolist())}
        if isinstance(weights := getattr(self._classifier, "class_weight", None), dict):
            # From the command line its keys come as text.
            named = dict(zip(problem.labels, self._labels.tolist(), strict=True))
            self._classifier.class_weight = {named.get(k, k): w for k, w in weights.items()}

    def fit(self, subsets: Subsets) -> Answers:
        from sklearn.exceptions import ConvergenceWarning

        problem = self._problem
        used = subsets.masks[0][problem.set_of_column]
        trial = self._columns.trial(_unfitted_copy(self._classifier), used)
        if trial is None or len(problem.labels) == 1:
            # Every label ties, so the most frequent is predicted.
            return Answers(np.ones(1, bool), np.zeros((1, len(problem.labels), len(problem.test))))
        with _seeded(self._learner.seed), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            trial.classifier.fit(trial.train, self._labels[problem.y])
            predicted = self._places(trial.classifier.predict(trial.test))
            values = self._values(trial)
        converged = np.array([not any(issubclass(w.category, ConvergenceWarning) for w in caught)])
        for warning in caught:
            if not issubclass(warning.category, ConvergenceWarning):
                _warn_once(warning)
        if len(predicted) != len(problem.test):
            raise UserError(f"a fit gave {len(predicted)} labels for {len(problem.test)} instances")
        if values is None:
            return Answers(converged, predicted=predicted[None])
        return Answers(converged, values[None], _settle_ties(predicted, values)[None])

    def _places(self, labels: Any) -> NDArray[np.int16]:
        try:
            places = [self._place_of_label[label] for label in np.ravel(labels).tolist()]
        except KeyError as error:
            raise UserError(f"a fit predicted {error}, which is none of the labels") from None
        return np.array(places, dtype=np.int16)

    def _values(self, trial: Trial) -> NDArray[np.float64] | None:
        """(labels, test instances): decision values or else probabilities, if there are any."""
        classifier, labels = trial.classifier, len(self._labels)
        methods = ["decision_function", "predict_proba"]
        if self._learner.metric == "roc_auc" and labels > 2:
            # As in scikit-learn's roc_auc_ovr: one label's raw values need not rank instances.
            methods.reverse()
        if not (method := next((name for name in methods if hasattr(classifier, name)), None)):
            return None
        values = np.asarray(getattr(classifier, method)(trial.test), dtype=np.float64)
        values = values.reshape(len(self._problem.test), -1).T
        if labels == 2 and len(values) == 1:
            values = np.concatenate([-values, values])
        if len(values) != labels:
            raise UserError(f"{method} gave {len(values)} values for {labels} labels")
        order = self._places(getattr(classifier, "classes_", np.sort(self._labels)))
        return values[order.argsort()]


def _label_values(learner: Estimator, names: list[str], classifier: Any) -> NDArray[Any]:
    """The labels as a script would have them, since their order can sway a classifier."""
    if learner.label_values:
        values = np.array([learner.label_values[name] for name in names])
    elif all(re.fullmatch("0|-?[1-9][0-9]{0,17}", name) for name in names):
        values = np.array(list(map(int, names)))
    else:
        values = np.array(names)
    # XGBoost takes no labels but 0, 1, 2 and so on.
    return values.argsort().argsort() if "xgboost" in type(classifier).__module__ else values


def _settle_ties(predicted: NDArray[np.int16], values: NDArray[np.float64]) -> NDArray[np.int16]:
    """Where a classifier predicts a label with the top value, the first such label wins.

    Elsewhere it has a rule of its own, such as a threshold or a vote, and its prediction stands.
    """
    tied = values >= values.max(axis=0) - LABEL_TIE
    follows_values = tied[predicted, np.arange(len(predicted))]
    return np.where(follows_values, tied.argmax(axis=0), predicted).astype(np.int16)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """For classifiers that have no seed of their own."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


_warned: set[tuple[str, int]] = set()


def _warn_once(warning: warnings.WarningMessage) -> None:
    """Thousands of fits would each repeat it."""
    if (place := (warning.filename, warning.lineno)) not in _warned:
        _warned.add(place)
        warnings.showwarning(warning.message, warning.category, *place)

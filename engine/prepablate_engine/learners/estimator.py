"""Any scikit-learn classifier or regressor as a learner: one plain fit for each subset and fold."""

import random
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from prepablate_engine.arrays import Indices, Masks
from prepablate_engine.data.containers import take_rows
from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.labels import as_in_a_script
from prepablate_engine.files.limits import MIB
from prepablate_engine.learners import weighting
from prepablate_engine.learners.base import Answers, Problem, Shape, Subsets
from prepablate_engine.learners.catalogue import build_estimator, is_short_named, standard_name
from prepablate_engine.learners.column_settings import ColumnSettings, Part, parts
from prepablate_engine.learners.feeding import (
    EncodedColumns,
    Feeding,
    GivenColumns,
    passes_on_nothing,
)
from prepablate_engine.learners.feeds import Feed
from prepablate_engine.learners.file_frames import frame_for
from prepablate_engine.learners.fitted import FittedEstimator
from prepablate_engine.learners.identity import identity
from prepablate_engine.learners.parcel import Parcel
from prepablate_engine.metrics.predictions import Fitted
from prepablate_engine.settings import Method
from prepablate_store.errors import SettingError

# The parts of scikit-learn's configuration that can change a result, with their defaults.
DEFAULT_CONFIG = {
    "transform_output": "default",
    "enable_metadata_routing": False,
    "array_api_dispatch": False,
    "assume_finite": False,
    "sparse_interface": "spmatrix",
}
# These regressors' defaults suit only a target of mean 0 and variance 1.
ON_STANDARD_TARGETS = frozenset({"sgd", "linear-svr", "linear-svc", "svr", "svc", "mlp"})
# scikit-learn's trees take a target that varies much less than this for a constant.
TINY_SPREAD = 1e-4


@dataclass(frozen=True)
class Estimator:
    name: str
    settings: dict[str, Any]
    classifier: Parcel
    seed: int
    metric: str | None
    config: dict[str, Any]
    """Where the user's `sklearn.set_config` differs from the defaults."""
    balanced: bool
    """Whether we weight the labels."""
    vote_params: frozenset[str]
    """The classifier's parameters that we may raise for the sake of a rare label."""
    feeding: Feeding
    label_values: Mapping[str, Any] | None
    """The labels as the user had them, where that was not as text."""
    is_short_named: bool

    shares_work = False

    @property
    def has_probabilities(self) -> bool:
        return hasattr(self.classifier.open(), "predict_proba")

    @property
    def takes_weights(self) -> bool:
        return weighting.takes_weights(self.classifier.open())

    def label_shares(self, label_counts: Indices, parts: int) -> list[Indices]:
        return [np.arange(len(label_counts))]

    def work(self, shape: Shape, fits: int) -> float:
        return float(shape.nonzeros) * fits

    def memory(self, shape: Shape) -> int:
        return 50 * MIB + 24 * shape.nonzeros

    def open(self, problem: Problem, share: Indices) -> "EstimatorSession":
        return EstimatorSession(self, problem)


def named_learner(method: Method, dataset: Dataset) -> Estimator:
    """The learner that `method` names, for a dataset that was read from files."""
    name = standard_name(method.learner)
    classifier = build_estimator(name, method.params, regression=dataset.is_regression)
    columns = ColumnSettings.of(classifier, dataset.given_columns)
    feeding = Feeding.of(dataset, columns, frame_for(dataset, classifier, columns))
    return estimator_learner(classifier, method, feeding)


def estimator_learner(
    classifier: Any,
    method: Method,
    feeding: Feeding,
    label_values: Mapping[str, Any] | None = None,
) -> Estimator:
    """A learner that fits seeded copies of `classifier`. `method` has its defaults filled in."""
    classifier = _seeded_copy(classifier, method.seed)
    balanced = _is_to_be_weighted(classifier, method)
    vote_params: frozenset[str] = frozenset()
    if balanced and is_short_named(method.learner):
        vote_params = weighting.VOTE_PARAMS.intersection(vars(classifier)) - method.params.keys()
    config = {k: v for k, v in get_config().items() if v != DEFAULT_CONFIG.get(k, v)}
    particulars = {
        "config": config,
        "balanced": balanced and sorted(["labels", *vote_params]),
        "given": feeding.identity,
        # Which order labels have depends on their type.
        "labels": label_values and repr(np.array([*label_values.values()]).dtype),
    }
    settings = {"estimator": identity(classifier), "seed": method.seed}
    return Estimator(
        name=standard_name(method.learner),
        settings=settings | {name: value for name, value in particulars.items() if value},
        classifier=Parcel(classifier),
        seed=method.seed,
        metric=method.metric,
        config=config,
        balanced=balanced,
        vote_params=frozenset(vote_params),
        feeding=feeding,
        label_values=label_values,
        is_short_named=is_short_named(method.learner),
    )


def _seeded_copy(classifier: Any, seed: int) -> Any:
    classifier = clone(classifier, safe=False)
    params = classifier.get_params() if hasattr(classifier, "get_params") else {}
    for param, value in params.items():
        own_name = param.rpartition("__")[2]
        if own_name == "random_state" and value is None:
            classifier.set_params(**{param: seed})
        elif own_name == "decision_function_shape":
            # A value for each label and not for each pair. It changes no prediction.
            classifier.set_params(**{param: "ovr"})
    return classifier


def _is_to_be_weighted(classifier: Any, method: Method) -> bool:
    if method.class_weight != "balanced":
        return False
    if is_short_named(method.learner):
        return weighting.WEIGHT_PARAMS.isdisjoint(method.params)
    final = weighting.final_step(classifier)[1]
    for param in "class_weight", "priors", "class_prior", "scale_pos_weight":
        if (value := getattr(final, param, None)) is not None and str(value) != "balanced":
            cause = f"{type(final).__name__} already weights the labels by {param}. Give only one"
            raise SettingError("class_weight", cause)
    return True


class EstimatorSession:
    def __init__(self, learner: Estimator, problem: Problem) -> None:
        self._learner = learner
        self._problem = problem
        self._classifier = classifier = clone(learner.classifier.open(), safe=False)
        self._columns = learner.feeding.open(problem, classifier)
        if problem.is_regression:
            self._labels, self._y = np.empty(0), problem.y
            return
        self._labels = _label_values(learner, problem.labels, classifier)
        self._y = self._labels[problem.y]
        if learner.vote_params and len(problem.labels) > 1:
            weighting.widen_votes(classifier, learner.vote_params, np.bincount(problem.y))
        if isinstance(weights := getattr(classifier, "class_weight", None), dict):
            # From the command line its keys come as text.
            named = dict(zip(problem.labels, self._labels.tolist(), strict=True))
            classifier.class_weight = {named.get(k, k): w for k, w in weights.items()}

    def fit(self, subsets: Subsets) -> Answers:
        problem, columns = self._problem, self._columns
        used = subsets.masks[0][problem.set_of_column]
        if subsets.shuffled is not None and subsets.donors:
            in_copy = problem.set_of_column == subsets.shuffled[0]
            columns, used = columns.shuffled(in_copy, subsets.donors), used | in_copy
        fit = self._fit(columns, used)
        return self._without_features() if fit is None else fit[1]

    def fitted(self, used: Masks) -> tuple[FittedEstimator, Feed, Answers] | None:
        """A fit on these of the dataset's columns, and how to give it the same of new rows."""
        fit = self._fit(self._columns, used)
        return fit and (fit[0], self._columns.feed(used), fit[1])

    def _fit(
        self, columns: EncodedColumns | GivenColumns, used: Masks
    ) -> tuple[FittedEstimator, Answers] | None:
        """`None` if there is nothing to learn, or to learn from."""
        learner = self._learner
        classifier = clone(self._classifier, safe=False)
        data = columns.cut(classifier, used) if used.any() else None
        if data is None or len(self._labels) == 1:
            return None
        (train, test), y = data, self._y
        with _seeded(learner.seed), config_context(**learner.config):
            try:
                return self._fit_and_answer(classifier, train, y, test)
            except Exception:
                # Some classifiers, such as GaussianNB, fail if all that they get is blank.
                if learner.feeding.in_place and passes_on_nothing(classifier, train, y):
                    return None
                raise

    def _fit_and_answer(
        self, classifier: Any, train: Any, y: NDArray[Any], test: Any
    ) -> tuple[FittedEstimator, Answers]:
        learner = self._learner
        fit = weighting.fit_balanced if learner.balanced else weighting.fit_weighted
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            classifier = fit(self._on_its_scale(classifier), train, y, self._problem.weights)
            fitted = FittedEstimator(classifier, self._labels, learner.metric)
            answers = fitted.answers(test)
        others = [each for each in caught if not issubclass(each.category, ConvergenceWarning)]
        for warning in others:
            _warn_once(warning)
        shown = Fitted(classifier, partial(take_rows, test), np.arange(test.shape[0]))
        converged = np.array([len(others) == len(caught)])
        return fitted, replace(answers, converged=converged, fitted=shown)

    def _on_its_scale(self, estimator: Any) -> Any:
        """A regressor that we chose gets the target standardised if it needs that."""
        learner, problem = self._learner, self._problem
        if not (problem.is_regression and learner.is_short_named):
            return estimator
        if learner.name not in ON_STANDARD_TARGETS and problem.y.std() > TINY_SPREAD:
            return estimator
        from sklearn.compose import TransformedTargetRegressor
        from sklearn.preprocessing import StandardScaler

        scaler = StandardScaler().set_output(transform="default")
        return TransformedTargetRegressor(estimator, transformer=scaler, check_inverse=False)

    def _without_features(self) -> Answers:
        """All that there is to go by is the target's mean, or how common each label is."""
        problem, instances = self._problem, len(self._problem.test)
        if problem.is_regression:
            mean = np.average(problem.y, weights=problem.weights)
            return Answers(np.ones(1, bool), predicted=np.full((1, instances), mean))
        counts = np.bincount(problem.y, problem.weights)
        weights = np.ones(len(counts)) if self._learner.balanced else counts
        shares = np.repeat((weights / weights.sum())[None, :, None], instances, axis=2)
        has_probabilities = hasattr(self._classifier, "predict_proba")
        has_values = has_probabilities or hasattr(self._classifier, "decision_function")
        return Answers(
            converged=np.ones(1, bool),
            values=np.zeros_like(shares) if has_values else None,
            predicted=np.full((1, instances), weights.argmax(), np.int16),
            probabilities=shares if has_probabilities else None,
        )


def _label_values(learner: Estimator, names: list[str], classifier: Any) -> NDArray[Any]:
    """The labels as a script would have them, since their order can sway a classifier."""
    values = as_in_a_script(names, learner.label_values)
    # XGBoost takes no labels but 0, 1, 2 and so on.
    if any("xgboost" in type(part.estimator).__module__ for part in parts(Part(classifier))):
        return values.argsort().argsort()
    return values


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

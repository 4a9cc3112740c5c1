"""Any of scikit-learn's scorers as a metric. Folds are averaged, as by `cross_val_score`."""

import math
import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, get_scorer, get_scorer_names, r2_score

from prepablate_engine.arrays import Floats
from prepablate_engine.files.names import suggestion
from prepablate_engine.metrics import METRICS
from prepablate_engine.metrics.base import Metric, Predictions, ratio
from prepablate_store.errors import SettingError, UserError

# A scorer from Python is stored under its name and a hash of its code.
OWN_SCORER = re.compile(r"(.+) #[0-9a-f]{8}")
ABOUT_POSITIVES = re.compile(r"average_precision|jaccard|.*_likelihood_ratio")
SHARES = re.compile(r"(f1|precision|recall|jaccard|roc_auc|average_precision|top_k).*")
OF_EACH_LABEL_ALIKE = re.compile(r".*_macro|roc_auc_ov[or]|average_precision|jaccard")


def scorer_named(name: str) -> Metric:
    if own := OWN_SCORER.fullmatch(name):
        return Scorer(own[1])
    if name not in (known := get_scorer_names()):
        raise SettingError(
            "metric",
            f"there is none named {name!r}.{suggestion(name, known)} Choose from "
            f"{', '.join(METRICS)}, or scikit-learn's other scorers",
        )
    return NamedScorer(name)


class Scorer(Metric):
    """`load` gives the scorer, in any process. Without it, this only describes a stored study."""

    task = None
    best, worst = math.inf, -math.inf
    weighs_labels_alike = False
    has_influence = False

    def __init__(self, title: str, load: Callable[[], Any] | None = None) -> None:
        self.title, self._load = title, load
        scorer = load and load()
        # What `make_scorer` was given has no public name.
        function = getattr(scorer, "_score_func", None)
        method = getattr(scorer, "_response_method", "predict")
        self.wants_estimator = function is None
        self.needs_probabilities = method == "predict_proba"
        self.needs_values = method not in ("predict", "predict_proba")
        module = getattr(function, "__module__", None) or ""
        if module == "sklearn.metrics._regression":
            self.task = "regression"
        elif module.startswith("sklearn.metrics") or method != "predict":
            self.task = "classification"

    def tally(self, predictions: Predictions) -> Floats:
        """The fold's score, and 1; or zeros if it has none."""
        if self._load is None:
            raise UserError(f"the scorer {self.title} was given in Python; give it again there")
        scorer, fits = self._load(), range(len(predictions.predicted))
        with warnings.catch_warnings():
            # Fits with few features predict few labels, and each would be warned of.
            warnings.simplefilter("ignore")
            scores = np.array([self._score(scorer, predictions, fit) for fit in fits], dtype=float)
        defined = np.isfinite(scores)
        return np.column_stack([np.where(defined, scores, 0), defined])

    def score(self, tally: Floats) -> Floats:
        return ratio(tally[:, 0], tally[:, 1])

    def _score(self, scorer: Any, predictions: Predictions, fit: int) -> float:
        names = None if predictions.are_numbers else self._label_values(predictions.label_count)
        y = predictions.truth if names is None else names[predictions.truth]
        weights = predictions.given_weights
        weighting = {} if weights is None else {"sample_weight": weights}
        if self.wants_estimator and (fitted := predictions.fitted):
            return float(scorer(fitted.estimator, fitted.features(fitted.rows), y, **weighting))
        try:
            return float(scorer(Replay(predictions, fit, names), None, y, **weighting))
        except Exception as error:
            if self.wants_estimator:
                # It needs more than answers, and a fit without features has no estimator.
                return math.nan
            cause = f"{self.title} fails: {type(error).__name__}: {error}"
            raise SettingError("metric", cause) from error

    def _label_values(self, count: int) -> np.ndarray:
        return np.array(self.target.label_values)


class NamedScorer(Scorer):
    def __init__(self, name: str) -> None:
        title = re.sub("^neg ", "negated ", name.replace("_", " "))
        super().__init__(title, partial(get_scorer, name))
        self.needs_positive = bool(ABOUT_POSITIVES.fullmatch(name))
        self.weighs_labels_alike = bool(OF_EACH_LABEL_ALIKE.fullmatch(name))
        self.needs_ranks = name == "average_precision"
        if name.startswith("neg_"):
            self.best = 0.0
        elif name not in ("positive_likelihood_ratio", "mutual_info_score"):
            self.best, self.worst = 1.0, 0.0 if SHARES.fullmatch(name) else -math.inf

    def _label_values(self, count: int) -> np.ndarray:
        """These scorers take 1 for the positive label, and make nothing else of labels' names."""
        codes = np.arange(count)
        return (codes == self.target.positive).astype(int) if self.needs_positive else codes


class Replay(BaseEstimator):
    """Stands in for an estimator by giving one fit's answers again, whatever it is asked about.

    `names` has what the scorer calls each label, and is `None` in a regression.
    """

    def __init__(self, predictions: Predictions, fit: int, names: np.ndarray | None) -> None:
        self._predictions, self._fit, self._names = predictions, fit, names
        if names is not None:
            self._trained = names[predictions.value_labels]
            self.classes_ = np.unique(self._trained)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self._names is None else "classifier"
        return tags

    def predict(self, X: Any) -> np.ndarray:
        if self._names is None:
            return self._predictions.predicted[self._fit]
        return self._names[self._predictions.credited[self._fit]]

    def score(self, X: Any, y: Any, sample_weight: Floats | None = None) -> float:
        usual = r2_score if self._names is None else accuracy_score
        return float(usual(y, self.predict(X), sample_weight=sample_weight))

    def decision_function(self, X: Any) -> Floats:
        values = self._by_class(self._predictions.values)
        return values[:, 1] if len(self.classes_) == 2 else values

    def predict_proba(self, X: Any) -> Floats:
        return self._by_class(self._predictions.probabilities)

    def _by_class(self, by_label: Floats | None) -> Floats:
        """Labels that share a name, as all but the positive one may, are added up."""
        if by_label is None:
            raise UserError("the learner has no such values")
        return by_label[self._fit].T @ (self._trained[:, None] == self.classes_)

"""Fitting any estimator with weights: the user's, and those that make a rare label count."""

from dataclasses import dataclass
from inspect import Parameter, signature
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats
from prepablate_engine.data.containers import take_rows

# Whoever sets one of these has chosen the weights of the labels already.
WEIGHT_PARAMS = frozenset({"class_weight", "priors", "class_prior", "fit_prior"})
# These say how many instances take part in the vote of a leaf or of a neighbourhood.
VOTE_PARAMS = frozenset({"min_samples_leaf", "n_neighbors"})
# A label is rare if the commonest has this many times its instances.
RARE_RATIO = 5
RARE_INSTANCES_IN_A_VOTE = 5


def final_step(classifier: Any) -> tuple[str, Any]:
    """The part of a pipeline that predicts, after the prefix that its parameters have."""
    prefix = ""
    while steps := getattr(classifier, "steps", None):
        name, classifier = steps[-1]
        prefix += f"{name}__"
    return prefix, classifier


def takes_weights(estimator: Any) -> bool:
    """A wrapper, such as a grid search, passes them on among its `**params`."""
    final = final_step(estimator)[1]
    accepted = signature(final.fit).parameters
    if "sample_weight" in accepted:
        return True
    inner = getattr(final, "estimator", None) or getattr(final, "regressor", None)
    passes_on = any(each.kind is Parameter.VAR_KEYWORD for each in accepted.values())
    return passes_on and inner is not None and takes_weights(inner)


def fit_weighted(estimator: Any, X: Any, y: NDArray[Any], weights: Floats | None) -> Any:
    from sklearn import config_context

    if weights is None:
        estimator.fit(X, y)
        return estimator
    # With routing on, a pipeline refuses parameters that are addressed to one step.
    with config_context(enable_metadata_routing=False):
        estimator.fit(X, y, **{f"{final_step(estimator)[0]}sample_weight": weights})
    return estimator


def fit_balanced(classifier: Any, X: Any, y: NDArray[Any], weights: Floats | None = None) -> Any:
    """Fit by the first means that `classifier` has, and return what then predicts."""
    from sklearn.utils.validation import has_fit_parameter

    _, label_of_row, counts = np.unique(y, return_inverse=True, return_counts=True)
    final = final_step(classifier)[1]
    if hasattr(final, "class_weight"):
        final.class_weight = "balanced"
        fit_weighted(classifier, X, y, weights)
    elif weights is not None or has_fit_parameter(final, "sample_weight"):
        totals = np.bincount(label_of_row, weights)
        factors = totals.sum() / (len(totals) * totals[label_of_row])
        fit_weighted(classifier, X, y, factors if weights is None else factors * weights)
    elif hasattr(final, "priors"):
        final.priors = np.full(len(counts), 1 / len(counts))
        classifier.fit(X, y)
    elif hasattr(classifier, "predict_proba"):
        classifier.fit(X, y)
        return WithEqualPriors(classifier, y)
    else:
        rows_of_label = (np.flatnonzero(label_of_row == label) for label in range(len(counts)))
        repeated = np.sort(np.concatenate([np.resize(r, counts.max()) for r in rows_of_label]))
        classifier.fit(take_rows(X, repeated), y[repeated])
    return classifier


def widen_votes(classifier: Any, params: frozenset[str], label_counts: NDArray[np.intp]) -> None:
    """Where one label swamps all others, make leaves and neighbourhoods large enough for them.

    Weights change nothing in a leaf that holds one label, so a fully grown tree ignores them.
    """
    second, first = np.sort(label_counts)[-2:]
    if first >= RARE_RATIO * second:
        for param in params:
            usual = getattr(classifier, param)
            wanted = max(usual, RARE_INSTANCES_IN_A_VOTE) * first // second
            setattr(classifier, param, int(max(usual, min(wanted, label_counts.sum() // 10))))


@dataclass(frozen=True)
class WithEqualPriors:
    """A fitted classifier whose probabilities are divided by each label's share of `y`."""

    fitted: Any
    y: NDArray[Any]

    @property
    def classes_(self) -> NDArray[Any]:
        return np.asarray(getattr(self.fitted, "classes_", np.unique(self.y)))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        labels, counts = np.unique(self.y, return_counts=True)
        odds = self.fitted.predict_proba(X) / counts[np.searchsorted(labels, self.classes_)]
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> NDArray[Any]:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

"""Fitting any classifier so that a rare label counts as much as a common one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.data.containers import take_rows

# Whoever sets one of these has chosen the weights of the labels already.
WEIGHT_PARAMS = frozenset({"class_weight", "priors", "class_prior", "fit_prior"})
# These say how many instances take part in the vote of a leaf or of a neighbourhood.
VOTE_PARAMS = frozenset({"min_samples_leaf", "n_neighbors"})
# A label is rare if the commonest has this many times its instances.
RARE = 5
RARE_INSTANCES_IN_A_VOTE = 5


def final_step(classifier: Any) -> tuple[str, Any]:
    """The part of a pipeline that predicts, after the prefix that its parameters have."""
    prefix = ""
    while steps := getattr(classifier, "steps", None):
        name, classifier = steps[-1]
        prefix += f"{name}__"
    return prefix, classifier


def fit_balanced(classifier: Any, X: Any, y: NDArray[Any]) -> Any:
    """Fit by the first means that `classifier` has, and return what then predicts."""
    from sklearn import config_context
    from sklearn.utils.validation import has_fit_parameter

    _, label_of_row, counts = np.unique(y, return_inverse=True, return_counts=True)
    prefix, final = final_step(classifier)
    if hasattr(final, "class_weight"):
        final.class_weight = "balanced"
        classifier.fit(X, y)
    elif has_fit_parameter(final, "sample_weight"):
        weights = len(y) / (len(counts) * counts[label_of_row])
        # With routing on, a pipeline refuses parameters that are addressed to one step.
        with config_context(enable_metadata_routing=False):
            classifier.fit(X, y, **{f"{prefix}sample_weight": weights})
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
    if first >= RARE * second:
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

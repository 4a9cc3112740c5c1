"""Freund and Schapire's voted perceptron, with the kernel (x·y + 1)^degree."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from prepablate_engine.choice import kernels
from prepablate_engine.files.limits import MIB
from prepablate_engine.learners.linear.rows import Rows

# Up to this many features, the weights of all their pairs fit in the processor's caches.
MAX_PAIRED_FEATURES = 1500
KERNEL_CACHE_BYTES = 256 * MIB
VOTING_BLOCK_BYTES = 4 * MIB


@dataclass(frozen=True)
class Perceptrons:
    """One label against the rest. Perceptron k is the sum of mistakes 0 to k."""

    mistakes: NDArray[np.intp]
    """Rows of `support_vectors_`."""
    signs: NDArray[np.float64]
    weights: NDArray[np.float64]
    """How many instances each got right before its own mistake."""


class VotedPerceptron(ClassifierMixin, BaseEstimator):
    """Every mistake starts a new perceptron, and all of them vote. Several labels: one-vs-rest.

    Parameters
    ----------
    degree : int, default=1
        Of the kernel (x·y + 1)^degree.
    epochs : int, default=10
        Passes over the training instances, all in the same order.
    max_perceptrons : int, default=10000
        Training stops at the mistake that would start one more.
    shuffle : bool, default=True
        Whether to shuffle the instances, once, before the first pass.
    random_state : int, RandomState or None, default=None
    """

    _parameter_constraints: ClassVar = {
        "degree": [Interval(Integral, 1, 10, closed="both")],
        "epochs": [Interval(Integral, 1, 10**6, closed="both")],
        "max_perceptrons": [Interval(Integral, 1, 10**12, closed="both")],
        "shuffle": ["boolean"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        degree: int = 1,
        epochs: int = 10,
        max_perceptrons: int = 10_000,
        shuffle: bool = True,
        random_state: Any = None,
    ) -> None:
        self.degree = degree
        self.epochs = epochs
        self.max_perceptrons = max_perceptrons
        self.shuffle = shuffle
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        self.classes_, labels = np.unique(y, return_inverse=True)
        # Text is always a class, and checking it would sort it again.
        if y.dtype.kind != "U":
            check_classification_targets(y)
        if len(self.classes_) < 2:
            raise ValueError("The training data has only one class.")
        order = np.arange(len(labels))
        if self.shuffle:
            order = check_random_state(self.random_state).permutation(len(labels))
        X, labels = csr_array(X)[order], labels[order]
        positives = np.arange(len(self.classes_)) if len(self.classes_) > 2 else np.array([1])
        signs = np.where(labels == positives[:, None], 1.0, -1.0)

        mistakes_of_label = self._train(X, signs)
        support = np.unique(np.concatenate([steps[:-1] % len(y) for steps in mistakes_of_label]))
        self.support_vectors_ = X[support]
        self.perceptrons_ = []
        for steps, its_signs in zip(mistakes_of_label, signs, strict=True):
            rows = steps[:-1] % len(y)
            survived = np.diff(steps) - 1.0
            self.perceptrons_.append(
                Perceptrons(np.searchsorted(support, rows), its_signs[rows], survived)
            )
        return self

    def _train(self, X: csr_array, signs: NDArray[np.float64]) -> list[NDArray[np.int64]]:
        """For each label, the steps at which it made a mistake, and then the one it ended at."""
        count, features = X.shape
        X.sum_duplicates()
        rows, steps = Rows.of(X), self.epochs * count
        most = min(self.max_perceptrons, steps)
        if self.degree == 1:
            return [kernels.train_linear(rows, features, each, steps, most) for each in signs]
        if self.degree == 2 and features <= MAX_PAIRED_FEATURES and X.nnz**2 <= count**3:
            return [kernels.train_quadratic(rows, features, each, steps, most) for each in signs]
        cache = np.empty((min(count, KERNEL_CACHE_BYTES // (8 * count)) + 1, count))
        slots, columns = np.full(count, -1), Rows.of(X.T.tocsr())
        return [
            kernels.train_dual(rows, columns, self.degree, cache, slots, each, steps, most)
            for each in signs
        ]

    def votes(self, X: Any) -> NDArray[np.float64]:
        """The weighted sum of the perceptrons' signs: a column for each label, or one for two."""
        check_is_fitted(self)
        X = csr_array(validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False))
        support = Rows.of(self.support_vectors_)
        size = max(64, VOTING_BLOCK_BYTES // (8 * self.support_vectors_.shape[0]))
        votes = np.empty((X.shape[0], len(self.perceptrons_)))
        for start in range(0, len(votes), size):
            block = X[start : start + size]
            table = kernels.kernel_table(
                support, Rows.of(block.T.tocsr()), block.shape[0], self.degree
            )
            for label, each in enumerate(self.perceptrons_):
                votes[start : start + size, label] = kernels.vote(
                    table, each.mistakes, each.signs, each.weights
                )
        return votes

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The votes as a share of all the weight, from -1 to 1."""
        shares = self.votes(X) / [max(each.weights.sum(), 1) for each in self.perceptrons_]
        return shares[:, 0] if len(self.classes_) == 2 else shares

    def predict(self, X: Any) -> NDArray[Any]:
        values = self.decision_function(X)
        return self.classes_[values.argmax(axis=1) if values.ndim > 1 else (values > 0).astype(int)]

"""Seeded problems with the awkward features of real ones, and LIBLINEAR's answers to them."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.svm import LinearSVC

from prepablate_engine.learners.linear import Targets

KINDS = ("binary", "real", "table", "wide")


@dataclass
class Case:
    train: object
    test: object
    set_of_column: np.ndarray
    n_sets: int
    targets: Targets
    C: float

    @property
    def arguments(self):
        return self.train, self.test, self.set_of_column, self.n_sets, self.targets, self.C

    def expected(self, subsets):
        """Decision values: (subsets, labels, test instances)."""
        masks = [subset[self.set_of_column] for subset in subsets]
        train, test = dense(self.train), dense(self.test)
        return np.array(
            [liblinear(train[:, m], self.targets, self.C) @ test[:, m].T for m in masks]
        )


def dense(matrix):
    return matrix.toarray().astype(float) if issparse(matrix) else matrix


def liblinear(train, targets, C):
    if not train.any():
        return np.zeros((len(targets), train.shape[1]))
    svm = LinearSVC(C=C, fit_intercept=False, dual=True, tol=1e-10, max_iter=10**6, random_state=0)
    problems = zip(targets.signs(slice(None)), targets.costs(slice(None)), strict=True)
    return np.array([svm.fit(train, y, costs).coef_[0] for y, costs in problems])


def make_case(kind, seed, *, n_train=70, n_labels=4, n_sets=7, C=0.05):
    """Set 1 copies set 0, set 2 is empty, and set 3 has a column that only the test rows have.

    Some instances are repeated with other labels, some have no feature, and with more than two
    labels the last has one instance. Columns of different sets are interleaved. Two seeds in three
    weight the labels.
    """
    rng = np.random.default_rng(seed)
    n_rows = n_train + 21
    labels = rng.integers(max(2, n_labels - 1), size=n_rows)
    labels[:2], labels[9] = (0, 1), n_labels - 1
    width = {"table": 3, "wide": 40}.get(kind, 30)
    blocks = [_block(kind, rng, labels, width) for _ in range(n_sets)]
    blocks[1], blocks[2] = blocks[0], blocks[2][:, :0]
    blocks[3][:n_train, 0] = 0
    blocks[3][n_train:, 1] = 0
    values = np.hstack(blocks)
    values[[1, 3, 5]] = values[[0, 2, 4]]
    values[[7, -1]] = 0
    set_of_column = np.repeat(np.arange(n_sets, dtype=np.int32), [b.shape[1] for b in blocks])
    order = rng.permutation(len(set_of_column))
    values = values[:, order]
    if kind in ("binary", "real"):
        values = csr_array(values.astype(np.uint8 if kind == "binary" else np.float64))
    problems = np.arange(1 if n_labels == 2 else n_labels)
    targets = Targets.of(labels[:n_train], problems, balanced=seed % 3 > 0)
    return Case(values[:n_train], values[n_train:], set_of_column[order], n_sets, targets, C)


def _block(kind, rng, labels, width):
    if kind in ("table", "wide"):
        centres = rng.normal(size=(labels.max() + 1, width)) / np.sqrt(width)
        return centres[labels] + rng.normal(size=(len(labels), width)) * 1.5 / np.sqrt(width)
    # Instances with the same word share all its features, and words hint at labels.
    n_words = rng.integers(5, 60)
    words = rng.random((n_words, width)) < rng.random(width) ** 3
    if kind == "real":
        words = words * rng.normal(size=words.shape) * 2
    words[:, -1] = words[:, -2]
    hinted = (labels * 3 + rng.integers(3, size=len(labels))) % n_words
    chosen = np.where(
        rng.random(len(labels)) < 0.5, hinted, rng.integers(n_words, size=len(labels))
    )
    return words[chosen].astype(float)


def candidates(base, sets):
    """The subsets that differ from `base` in each of `sets`."""
    return base ^ np.eye(len(base), dtype=bool)[sets]


def assert_exact(values, expected):
    np.testing.assert_allclose(values, expected, rtol=0, atol=1e-8)

"""Linear scores for each preposition, as plain arrays that a file can hold."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from prepablate_engine.arrays import Indices

Floats = NDArray[np.floating[Any]]
"""Of either precision: a model file keeps its many weights in the lesser."""


@dataclass(frozen=True)
class Vocabulary:
    names: Sequence[str]

    @classmethod
    def of(cls, rows: Iterable[Iterable[str]]) -> Self:
        """The features that occur at least twice. The many others add nothing to the accuracy."""
        counts = Counter(chain.from_iterable(rows))
        return cls(sorted(name for name, count in counts.items() if count > 1))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    def matrix(self, rows: Iterable[Iterable[str]]) -> csr_array:
        """A binary matrix of the rows' features, leaving out those that are not in `names`."""
        known, indices, ends = self._columns, list[int](), [0]
        for row in rows:
            indices += sorted({known[name] for name in row if name in known})
            ends.append(len(indices))
        structure = np.array(indices, dtype=np.int32), np.array(ends, dtype=np.int32)
        return csr_array((np.ones(len(indices)), *structure), shape=(len(ends) - 1, len(known)))


def scores(values: Floats | csr_array, weights: Floats) -> Floats:
    """`weights` has a row for each column of `values`, and a last one for the intercepts."""
    return values @ weights[:-1] + weights[-1]


def fit_weights(classifier: Any, values: Floats | csr_array, y: Indices, classes: int) -> Floats:
    """Fit a linear classifier and return its weights. A class that `y` lacks always scores -1."""
    weights = np.zeros((values.shape[1] + 1, classes))
    weights[-1] = -1
    if len(np.unique(y)) > 1 and values.shape[1]:
        classifier.fit(values, y)
        fitted = np.vstack([classifier.coef_.T, classifier.intercept_])
        weights[:, classifier.classes_] = fitted if fitted.shape[1] > 1 else fitted * [-0.5, 0.5]
    return weights

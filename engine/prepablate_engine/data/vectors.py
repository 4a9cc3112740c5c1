"""A vector is one column of a dataset, which encoding turns into a number for each dimension."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from prepablate_engine.arrays import Floats, Indices
from prepablate_store.errors import UserError

Vectors = NDArray[np.floating[Any]]
"""(rows, dimensions). A row that has no vector is all NaN."""

MISSING = "(missing)"


@dataclass(frozen=True)
class VectorRule:
    """Each dimension becomes `(number - mean) / deviation`. A missing vector becomes zeros."""

    column: str
    means: list[float]
    deviations: list[float]
    has_gaps: bool
    """If so, one more column is 1 where the vector is missing."""
    constant: float = 0
    """Unless it is 0, a last column has this value in every row, to serve as an intercept."""

    def __post_init__(self) -> None:
        if len(self.means) != len(self.deviations) or not all(self.deviations):
            raise ValueError("deviations")

    @classmethod
    def fit(
        cls, column: str, training: Vectors, *, standardise: bool = True, weight: float = 1
    ) -> Self:
        """`weight` is the standard deviation that each dimension is given."""
        known = training[~np.isnan(training[:, 0])].astype(float)
        means, deviations = np.zeros(known.shape[1]), np.ones(known.shape[1])
        if standardise and len(known):
            # Measured from one row, a constant is exactly 0, and no rounding error is scaled up.
            means = known[0].copy()
            known -= means
            means += known.mean(axis=0)
            deviations = known.std(axis=0)
            deviations[deviations == 0] = 1
        has_gaps = len(known) < len(training)
        return cls(column, means.tolist(), (deviations / weight).tolist(), has_gaps)

    @property
    def names(self) -> list[str]:
        dimensions = [f"{self.column}[{place}]" for place in range(len(self.means))]
        gaps, constant = f"{self.column}={MISSING}", f"{self.column}=(constant)"
        return dimensions + [gaps] * self.has_gaps + [constant] * bool(self.constant)

    def apply(self, vectors: Vectors) -> Floats:
        gaps = np.isnan(vectors[:, 0])
        scaled = vectors - np.array(self.means)
        scaled /= self.deviations
        scaled[gaps] = 0
        more = [gaps] * self.has_gaps + [np.full(len(gaps), self.constant)] * bool(self.constant)
        return np.column_stack([scaled, *more]) if more else scaled


@dataclass(frozen=True)
class WithVectors:
    """Sparse columns, which are used as they are, and after them columns of vectors."""

    matrix: csr_array
    names: pl.Series
    """Of the matrix's columns."""
    vectors: Mapping[str, Vectors]
    weight: float = 1
    """As for `VectorRule.fit`."""
    model: str | None = None
    """The pretrained model that the vectors are from, if one is."""
    origin: str | None = None
    """Stands for computed vectors in the data's identity, since their last bits vary."""
    constant: float = 0
    """As in `VectorRule`."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape[0], self.matrix.shape[1] + len(self.vectors)

    def __getitem__(self, rows: Indices) -> Self:
        vectors = {name: each[rows] for name, each in self.vectors.items()}
        return replace(self, matrix=self.matrix[rows], vectors=vectors)

    def with_columns(self, places: Indices) -> Self:
        """`places` is in ascending order."""
        plain, names = places[places < len(self.names)], list(self.vectors)
        kept = [names[place - len(self.names)] for place in places[len(plain) :]]
        vectors = {name: self.vectors[name] for name in kept}
        return replace(self, matrix=self.matrix[:, plain], names=self.names[plain], vectors=vectors)

    def fit_rules(self, rows: Indices) -> list[VectorRule]:
        return [
            replace(VectorRule.fit(name, each[rows], weight=self.weight), constant=self.constant)
            for name, each in self.vectors.items()
        ]

    def encoded(self, rules: list[VectorRule], rows: Indices) -> csr_array:
        own = self[rows]
        return with_scaled(own.matrix, rules, own.vectors)


def with_scaled(
    matrix: csr_array, rules: Sequence[VectorRule], vectors: Mapping[str, Vectors]
) -> csr_array:
    """In single precision, unless the matrix needs more: vectors come with no more digits."""
    if not rules:
        return matrix
    dtype = np.result_type(matrix.dtype, np.float32)
    scaled = [rule.apply(vectors[rule.column]).astype(dtype) for rule in rules]
    return with_dense_block(matrix.astype(dtype), np.hstack(scaled))


def with_dense_block(matrix: csr_array, block: Vectors) -> csr_array:
    # Written out, since scipy's own way from an array goes through coordinates and is slow.
    rows, width = block.shape
    index = np.int32 if block.size < 2**31 else np.int64
    columns = np.tile(np.arange(width, dtype=index), rows)
    row_ends = np.arange(rows + 1, dtype=index) * width
    right = csr_array((block.ravel(), columns, row_ends), block.shape)
    right.eliminate_zeros()
    return hstack([matrix, right], format="csr")


def holds_vectors(cells: pl.Series) -> bool:
    kind = cells.dtype
    return isinstance(kind, pl.List | pl.Array) and (
        kind.inner.is_numeric() or kind.inner == pl.Null
    )


def usual_length(cells: pl.Series) -> int:
    """The most frequent length of these lists. An empty list is a missing vector."""
    lengths = _lengths(cells)
    return int(np.bincount(lengths[lengths > 0], minlength=2)[1:].argmax()) + 1


def read_vectors(cells: pl.Series, length: int, fault: Callable[[int, str], UserError]) -> Vectors:
    """A list column's vectors, which must all be whole and of this length, or else missing."""
    lengths = _lengths(cells)
    if (ragged := (lengths != length) & (lengths > 0)).any():
        row = int(ragged.argmax())
        cause = f"the vector {cells.name!r} has the length {lengths[row]:,}"
        remedy = "Give them all one length, or leave this one empty"
        raise fault(row, f"{cause}, and others {length:,} in training. {remedy}")
    given = lengths > 0
    vectors = np.full((len(cells), length), np.nan)
    vectors[given] = cells.filter(given).cast(pl.Array(pl.Float64, length)).to_numpy()
    # Single precision, in which vectors may be fitted, must hold them.
    is_usable = abs(vectors) < np.finfo(np.float32).max
    if (faulty := ~is_usable.all(axis=1) & ~np.isnan(vectors).all(axis=1)).any():
        row = int(faulty.argmax())
        place = int(is_usable[row].argmin())
        cause = f"the vector {cells.name!r} has {vectors[row, place]} as its number {place + 1}"
        raise fault(row, f"{cause}. Correct it, or leave the whole vector empty")
    return vectors


def as_column(name: str, vectors: Vectors) -> pl.Series:
    """Null where a vector is missing. `to_numpy` turns it back."""
    missing = pl.Series(np.isnan(vectors[:, 0]))
    return pl.select(pl.when(~missing).then(pl.Series(name, vectors))).to_series().alias(name)


def _lengths(cells: pl.Series) -> Indices:
    if not isinstance(cells.dtype, pl.List | pl.Array):
        return np.zeros(len(cells), dtype=np.intp)
    lists = cells.arr if isinstance(cells.dtype, pl.Array) else cells.list
    return lists.len().fill_null(0).to_numpy().astype(np.intp)

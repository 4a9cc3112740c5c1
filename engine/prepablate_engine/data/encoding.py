"""A table's columns as numbers, by rules that are fitted on the training rows alone.

The result is that of scikit-learn's `SimpleImputer(strategy="median")` and `StandardScaler` on
numbers, and of `OneHotEncoder(handle_unknown="ignore")` on the rest, in the table's own order.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from prepablate_engine.learners.base import Encoded, Indices

# A table that its indicators widen by more than this factor is encoded sparsely.
DENSE_WIDENING = 8
MISSING = "(missing)"

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Categories:
    """The values that one column has in training. Being missing is one of them, and the last."""

    names: list[str]
    codes: NDArray[np.int32]
    """For each row of the table, its place in `names`, or -1."""

    @classmethod
    def of(cls, column: pl.Series, train_rows: Indices) -> Self:
        column = column.cast(pl.String)
        seen = column.gather(train_rows).unique()
        names = seen.drop_nulls().sort().to_list()
        codes = column.cast(pl.Enum(names), strict=False).to_physical().cast(pl.Int32)
        places = codes.fill_null(-1).to_numpy(writable=True)
        if seen.has_nulls():
            places[column.is_null().to_numpy()] = len(names)
            names.append(MISSING)
        return cls(names, places)


def encode_frame(
    frame: pl.DataFrame, train_rows: Indices, test_rows: Indices, *, standardise: bool = True
) -> Encoded:
    categories = {
        place: Categories.of(frame.to_series(place), train_rows)
        for place, dtype in enumerate(frame.dtypes)
        if not dtype.is_numeric()
    }
    numeric = [place for place in range(frame.width) if place not in categories]
    numbers = np.empty((frame.height, 0))
    if numeric:
        numbers = frame[:, numeric].to_numpy(order="c").astype(np.float64, copy=False)
    train, test = numbers[train_rows], numbers[test_rows]
    _impute(train, test)
    if standardise:
        _standardise(train, test)
    if not categories:
        return Encoded(train, test, np.arange(frame.width), frame.columns)

    names = [
        [f"{name}={value}" for value in categories[place].names] if place in categories else [name]
        for place, name in enumerate(frame.columns)
    ]
    source = np.repeat(np.arange(frame.width), [len(each) for each in names])
    return Encoded(
        _with_indicators(train, train_rows, categories, source),
        _with_indicators(test, test_rows, categories, source),
        source,
        [name for each in names for name in each],
    )


def _impute(train: Floats, test: Floats) -> None:
    for column in np.flatnonzero(np.isnan(train).any(axis=0) | np.isnan(test).any(axis=0)):
        known = train[~np.isnan(train[:, column]), column]
        if not len(known):
            # Nothing can be learnt from it.
            train[:, column] = test[:, column] = 0
            continue
        median = np.median(known)
        for part in train, test:
            part[np.isnan(part[:, column]), column] = median


def _standardise(train: Floats, test: Floats) -> None:
    # A constant's mean can be off by a rounding error, which scaling would blow up to 1.
    constant = (train == train[0]).all(axis=0)
    mean = np.where(constant, train[0], train.mean(axis=0))
    train -= mean
    test -= mean
    deviation = np.sqrt(np.einsum("ij,ij->j", train, train) / len(train))
    deviation[deviation == 0] = 1
    train /= deviation
    test /= deviation


def _with_indicators(
    numbers: Floats, rows: Indices, categories: dict[int, Categories], source: Indices
) -> csr_array | Floats:
    """Each of the table's columns gives a row one entry: its number, or its category's 1."""
    table_width = numbers.shape[1] + len(categories)
    first_column = np.searchsorted(source, np.arange(table_width)).astype(np.int32)
    columns = np.tile(first_column, (len(rows), 1))
    entries = np.empty(columns.shape)
    entries[:, [place not in categories for place in range(table_width)]] = numbers
    for place, category in categories.items():
        codes = category.codes[rows]
        entries[:, place] = codes >= 0
        columns[:, place] += np.maximum(codes, 0)
    row_ends = np.arange(0, columns.size + 1, table_width, dtype=np.int32)
    matrix = csr_array((entries.ravel(), columns.ravel(), row_ends), (len(rows), len(source)))
    if len(source) <= DENSE_WIDENING * table_width:
        return matrix.toarray()
    matrix.eliminate_zeros()
    return matrix

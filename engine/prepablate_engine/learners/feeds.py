"""Giving new rows to a fitted classifier in the form that its training rows had."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from prepablate_engine.arrays import Indices
from prepablate_engine.data.containers import kind_of, take_columns, take_rows
from prepablate_engine.data.encoding import Encoding
from prepablate_engine.data.vectors import MISSING


@dataclass(frozen=True)
class EncodedFeed:
    """Turns new rows of the columns that a fit used into the numbers that its classifier takes."""

    encoding: Encoding | None
    places: Indices | None
    """Where each encoded column goes, if the others are to be there too, as zeros."""
    width: int
    dense: bool

    def __call__(self, values: Any) -> Any:
        rows = values.shape[0]
        matrix = self.encoding.apply(values, np.arange(rows)) if self.encoding else values
        if self.places is not None:
            was_dense, matrix = not isinstance(matrix, csr_array), csr_array(matrix)
            entries = matrix.data, self.places[matrix.indices], matrix.indptr
            matrix = csr_array(entries, (rows, self.width)).sorted_indices()
            matrix = matrix.toarray() if was_dense else matrix
        if not isinstance(matrix, csr_array):
            return matrix
        return matrix.toarray() if self.dense else with_short_indices(matrix)


@dataclass(frozen=True)
class GivenFeed:
    """Puts new rows of the columns that a fit used where its classifier saw them in training."""

    sample: Any
    """One row as the classifier got it. It has the values of the columns that were blanked."""
    places: list[int]

    def __call__(self, values: Any) -> Any:
        return _placed(values, self.places, self.sample)


Feed = EncodedFeed | GivenFeed


def _placed(data: Any, places: Sequence[int], sample: Any) -> Any:
    """The one row of `sample` for each row of `data`, whose columns replace those at `places`."""
    kind, count = kind_of(sample), data.shape[0]
    if kind == "sparse":
        entries = data.data, np.asarray(places, data.indices.dtype)[data.indices], data.indptr
        return type(sample)(entries, (count, sample.shape[1]))
    if kind == "array":
        data = np.asarray(data)
        whole = sample.astype(np.result_type(sample, data)).repeat(count, axis=0)
        whole[:, places] = data
        return whole
    whole = take_rows(sample, np.zeros(count, dtype=np.intp))
    whole = whole.reset_index(drop=True) if kind == "pandas" else whole
    for at, place in enumerate(places):
        cells = take_columns(data, at)
        if kind == "polars":
            whole.replace_column(place, pl.Series(whole.columns[place], cells))
            continue
        import pandas as pd

        cells = cells if kind_of(cells) == "pandas" else pd.Series(np.asarray(cells))
        cells = cells.where(cells.notna(), np.nan).infer_objects()
        # Some libraries go by a category's number, which must be the one that it had in training.
        if (dtype := sample.dtypes.iloc[place]) == "category":
            cells = cells.astype("category").cat.set_categories(dtype.categories, dtype.ordered)
            cells = cells.fillna(MISSING) if MISSING in dtype.categories else cells
        whole.isetitem(place, cells.array)
    return whole


def with_short_indices(matrix: csr_array) -> csr_array:
    """Most of scikit-learn takes only 32-bit indices."""
    structure = (part.astype(np.int32, copy=False) for part in (matrix.indices, matrix.indptr))
    return csr_array((matrix.data.astype(np.float64), *structure), matrix.shape)

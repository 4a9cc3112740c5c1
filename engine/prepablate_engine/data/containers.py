"""Rows and columns of what holds users' data: pandas and polars frames, arrays, sparse matrices."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import polars as pl
from scipy import sparse

Kind = Literal["pandas", "polars", "array", "sparse"]


def kind_of(data: Any) -> Kind:
    if isinstance(data, pl.DataFrame | pl.Series):
        return "polars"
    if hasattr(data, "iloc"):
        return "pandas"
    return "sparse" if sparse.issparse(data) else "array"


def column_labels(data: Any) -> list[Any] | None:
    return list(data.columns) if kind_of(data) in ("pandas", "polars") else None


def take_rows(data: Any, rows: Any) -> Any:
    return data.iloc[rows] if kind_of(data) == "pandas" else data[rows]


def take_columns(data: Any, places: Sequence[int] | int) -> Any:
    """Given one place and not a list, the result is a single column."""
    return data.iloc[:, places] if kind_of(data) == "pandas" else data[:, places]


def stack(parts: Sequence[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    match kind_of(parts[0]):
        case "pandas":
            import pandas as pd

            # Categories that differ between the parts would turn into plain numbers or text.
            categories = [name for name, kind in parts[0].dtypes.items() if kind == "category"]
            return pd.concat(parts).astype(dict.fromkeys(categories, "category"))
        case "polars":
            return pl.concat(parts, how="vertical_relaxed")
        case "sparse":
            return sparse.vstack(parts, format="csr")
    return np.concatenate(parts)


def blanked(data: Any, places: Sequence[int], training: Any) -> Any:
    """A copy of `data` in which the columns at `places` say nothing, since all their rows agree.

    Each holds its first value in `training`, which unlike 0 or a gap is sure to be a valid one.
    """
    count, kind = data.shape[0], kind_of(data)
    if kind == "sparse":
        copy = data.copy()
        copy.data[np.isin(copy.indices, places)] = 0
        copy.eliminate_zeros()
        return copy
    copy = data.clone() if kind == "polars" else data.copy()
    for place in places:
        column = take_columns(training, place)
        if kind == "pandas":
            copy.isetitem(place, column.iloc[np.full(count, column.notna().argmax())].array)
        elif kind == "polars":
            known = (column.fill_nan(None) if column.dtype.is_float() else column).is_not_null()
            copy.replace_column(place, column.new_from_index(known.arg_max(), count))
        else:
            # NaN is the one value that differs from itself.
            copy[:, place] = next((x for x in column if x is not None and x == x), column[0])
    return copy


def with_donors(data: Any, places: Sequence[int], donors: Any) -> Any:
    """A copy of `data` in which the columns at `places` have the values of the rows `donors`."""
    kind = kind_of(data)
    if kind == "sparse":
        # Multiplying by a mask would not do, since a gap times 0 is still a gap.
        others = np.setdiff1d(np.arange(data.shape[1]), places).tolist()
        return blanked(data, places, data) + blanked(data[donors], others, data)
    copy = data.clone() if kind == "polars" else data.copy()
    for place in places:
        column = take_rows(take_columns(data, place), donors)
        if kind == "pandas":
            copy.isetitem(place, column.array)
        elif kind == "polars":
            copy.replace_column(place, column)
        else:
            copy[:, place] = column
    return copy

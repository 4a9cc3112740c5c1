"""The things that hold users' data: pandas and polars frames, arrays and sparse matrices."""

from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
from scipy import sparse

from prepablate_engine.data.column_types import as_text
from prepablate_store.errors import UserError

Kind = Literal["pandas", "polars", "array", "sparse"]


def kind_of(data: Any) -> Kind:
    if isinstance(data, pl.DataFrame | pl.Series):
        return "polars"
    if hasattr(data, "iloc"):
        return "pandas"
    return "sparse" if sparse.issparse(data) else "array"


def as_matrix(data: Any) -> Any:
    """`data` in a form that has rows and columns to take."""
    if isinstance(data, str | Path):
        raise UserError("X is a path. Read the file first, or study it with `prepablate run`.")
    if isinstance(data, pl.LazyFrame):
        return data.collect()
    match kind_of(data):
        case "sparse":
            data = data.tocsr()
        case "array" if not isinstance(data, np.ndarray) or isinstance(data, np.matrix):
            array = np.asarray(data)
            # Lists of numbers and text would all turn into text.
            data = np.asarray(data, dtype=object) if array.dtype.kind == "U" else array
    if len(data.shape) != 2 or 0 in data.shape:
        raise UserError(f"X must have rows and columns, but its shape is {data.shape}.")
    return data


def column_labels(data: Any) -> list[Any] | None:
    return list(data.columns) if kind_of(data) in ("pandas", "polars") else None


def take_rows(data: Any, rows: Any) -> Any:
    return data.iloc[rows] if kind_of(data) == "pandas" else data[rows]


def take_columns(data: Any, places: Sequence[int]) -> Any:
    return data.iloc[:, places] if kind_of(data) == "pandas" else data[:, places]


def take_column(data: Any, place: int) -> Any:
    return data.iloc[:, place] if kind_of(data) == "pandas" else data[:, place]


def stack(parts: Sequence[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    match kind_of(parts[0]):
        case "pandas":
            import pandas as pd

            return pd.concat(parts)
        case "polars":
            return pl.concat(parts, how="vertical_relaxed")
        case "sparse":
            return sparse.vstack(parts, format="csr")
    return np.concatenate(parts)


def as_series(name: str, values: Any) -> pl.Series:
    """One column in polars. That library's own way from pandas would need pyarrow."""
    if isinstance(values, pl.Series):
        return values.alias(name)
    if kind_of(values) == "pandas" and values.ndim == 1:
        if getattr(values.dtype, "tz", None):
            values = values.dt.tz_convert(None)
        if not isinstance(values.dtype, np.dtype) or values.dtype == object:
            objects = values.astype(object).where(values.notna(), None).tolist()
            series = _from_objects(name, objects)
            return as_text(series).cast(pl.Categorical) if values.dtype == "category" else series
    array = np.asarray(values)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise UserError(f"{name} must be one column, but its shape is {array.shape}.")
    array = array.reshape(-1)
    if array.dtype.kind in "mM":
        return pl.Series(name, array.astype(f"{array.dtype.kind}8[us]"))
    if array.dtype.kind in "biuf":
        return pl.Series(name, array)
    if array.dtype.kind == "c":
        raise UserError(f"Complex data not supported, as in {name}.")
    return _from_objects(name, array.tolist())


def _from_objects(name: str, objects: list[Any]) -> pl.Series:
    """Numbers, or moments, if that is all that there is. Otherwise text."""
    objects = [None if isinstance(each, float) and np.isnan(each) else each for each in objects]
    types = set(map(type, objects)) - {type(None)}
    if types in (set(), {bool}, {date}, {datetime}):
        return pl.Series(name, objects)
    if all(issubclass(each, Integral) for each in types):
        return pl.Series(name, [each if each is None else int(each) for each in objects])
    if all(issubclass(each, Real | Decimal) for each in types):
        return pl.Series(name, [each if each is None else float(each) for each in objects])
    return pl.Series(name, [each if each is None else str(each) for each in objects], pl.String)

"""Whatever a caller gives as `X`, `y` or `groups`, in forms that the engine can take."""

from datetime import date, datetime
from decimal import Decimal
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from prepablate_engine.data.column_types import as_text
from prepablate_engine.data.containers import kind_of
from prepablate_store.errors import UserError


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
    if len(data.shape) != 2:
        raise UserError(f"X must have rows and columns, but its shape is {data.shape}.")
    if 0 in data.shape:
        # In scikit-learn's words, which programs look for.
        lacking = "feature" if data.shape[0] else "sample"
        raise UserError(
            f"X has 0 {lacking}(s) (shape={data.shape}) while a minimum of 1 is required."
        )
    return data


def as_series(name: str, values: Any) -> pl.Series:
    """One column in polars. That library's own way from pandas would need pyarrow."""
    if isinstance(values, pl.Series):
        return values.alias(name)
    if kind_of(values) == "pandas" and values.ndim == 1:
        if getattr(values.dtype, "tz", None):
            values = values.dt.tz_convert(None)
        if _is_pandas_text(values):
            return pl.Series(name, values.to_numpy(object, na_value=None).tolist(), pl.String)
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


def _is_pandas_text(values: Any) -> bool:
    from pandas.api.types import infer_dtype

    return bool(infer_dtype(values) == "string" and values.count())


def _from_objects(name: str, objects: list[Any]) -> pl.Series:
    """Numbers, moments or vectors, if that is all that there is. Otherwise text."""
    objects = [None if isinstance(each, float) and np.isnan(each) else each for each in objects]
    types = set(map(type, objects)) - {type(None)}
    if types in (set(), {bool}, {date}, {datetime}):
        return pl.Series(name, objects)
    if all(issubclass(each, Integral) for each in types):
        return pl.Series(name, [each if each is None else int(each) for each in objects])
    if all(issubclass(each, Real | Decimal) for each in types):
        return pl.Series(name, [each if each is None else float(each) for each in objects])
    if types != {str} and any(map(_is_vector, objects)):
        return _from_vectors(name, objects)
    return pl.Series(name, [each if each is None else str(each) for each in objects], pl.String)


def _is_vector(cell: Any) -> bool:
    """A tuple is left as the name of a category, as pandas uses it."""
    if isinstance(cell, list):
        return bool(cell) and all(each is None or isinstance(each, Real) for each in cell)
    return isinstance(cell, np.ndarray) and cell.ndim == 1 and cell.dtype.kind in "biuf"


def _from_vectors(name: str, objects: list[Any]) -> pl.Series:
    vectors = []
    for row, cell in enumerate(objects):
        try:
            vectors.append(np.asarray(() if cell is None else cell, dtype=float))
        except (TypeError, ValueError):
            vectors.append(np.empty(()))
        if vectors[-1].ndim != 1:
            raise UserError(f"The column {name!r} holds vectors, but row {row} has {cell!r:.40}.")
    return pl.Series(name, [pl.Series(each) for each in vectors], pl.List(pl.Float64))

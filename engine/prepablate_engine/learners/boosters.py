"""XGBoost, LightGBM and CatBoost, which split on categories and gaps as they are."""

import re
from importlib.util import find_spec
from typing import Any

import polars as pl

from prepablate_engine.data.containers import kind_of
from prepablate_engine.data.vectors import MISSING

# LightGBM and XGBoost each refuse some of these in a column's name.
_AWKWARD = re.compile(r'[\[\]{}<":,]')


def library_of(estimator: Any) -> str | None:
    packages = (kind.__module__.partition(".")[0] for kind in type(estimator).__mro__)
    return next((name for name in packages if name in ("xgboost", "lightgbm", "catboost")), None)


def takes_unencoded(estimator: Any, table: pl.DataFrame) -> bool:
    """Whether this is one of the three, and can do without our encoding of these columns."""
    if not (library := library_of(estimator)) or not find_spec("pandas"):
        return False
    takes_categories = library != "xgboost" or estimator.enable_categorical
    return all(
        kind.is_numeric() or (kind == pl.String and takes_categories) for kind in table.dtypes
    )


def as_expected(estimator: Any, frame: Any, *, rename: bool) -> Any:
    """A frame that we made, with the names and gaps that the estimator's library can take."""
    if kind_of(frame) != "pandas" or not (library := library_of(estimator)):
        return frame
    if rename:
        names = enumerate(frame.columns)
        frame.columns = [
            f"{_AWKWARD.sub('_', n)}_{at}" if _AWKWARD.search(n) else n for at, n in names
        ]
    if library == "catboost":
        # It takes no gap among categories, so being missing is one more of them.
        for name, column in frame.select_dtypes("category").items():
            frame[name] = column.cat.set_categories(column.cat.categories.union([MISSING]))
            frame[name] = frame[name].fillna(MISSING)
    return frame


def set_up(estimator: Any, train: Any) -> None:
    """Tell an unfitted copy which columns are categories, and to be quiet, unless the user has."""
    if (library := library_of(estimator)) not in ("lightgbm", "catboost"):
        return
    params, wanted = estimator.get_params(), dict[str, Any]()
    if params.keys().isdisjoint(["verbose", "verbosity", "silent", "logging_level"]):
        wanted["verbose"] = -1 if library == "lightgbm" else False
    if library == "catboost":
        # Otherwise every worker writes to one folder, `catboost_info`.
        wanted["allow_writing_files"] = False
        if kind_of(train) == "pandas" and (names := list(train.select_dtypes("category"))):
            wanted["cat_features"] = names
    estimator.set_params(**{name: value for name, value in wanted.items() if name not in params})


def would_refuse(estimator: Any, train: Any) -> bool:
    """CatBoost fails where every column is constant, as one set by itself may be."""
    is_catboost = library_of(estimator) == "catboost"
    return is_catboost and kind_of(train) == "pandas" and train.nunique(dropna=False).max() < 2


def clonable(estimator: Any) -> Any:
    """scikit-learn's `clone` fails on a CatBoost model that holds a list, but not on a tuple."""
    if library_of(estimator) != "catboost":
        return estimator
    params = estimator.get_params().items()
    return type(estimator)(**{k: tuple(v) if isinstance(v, list) else v for k, v in params})

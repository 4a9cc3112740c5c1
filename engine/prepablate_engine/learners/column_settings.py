"""Finding out whether a classifier was set up for particular columns, by name or by position.

Taking a column away moves those after it, and `categorical_feature=[0]` would then mean another.
What is not known to be harmless counts as such a setting: blanking a column in its place, which
is the remedy, is right for any classifier.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from dis import get_instructions
from numbers import Number
from types import CodeType
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, PolynomialFeatures

from prepablate_engine.learners.identity import contents, is_library

ABOUT_COLUMNS = re.compile(r"feature|col(umn)?s?($|_)|categor|monoton|interaction|^mc$")
# XGBoost and LightGBM also take lists as text, such as "(1,0)" and "name:age,sex".
LIST_AS_TEXT = re.compile(r"name:.*|[\s,()\[\]+-]*\d[\s\d,()\[\]+-]*")
# These hold several values, which are not one for each column.
NOT_ABOUT_COLUMNS = {
    *("class_weight", "priors", "class_prior", "weights", "transformer_weights", "cv", "scoring"),
    *("hidden_layer_sizes", "Cs", "alphas", "l1_ratios", "sampling_strategy", "stop_words"),
    *("feature_range", "ngram_range", "quantile_range", "degree"),
}
SEARCH_GRIDS = ("param_grid", "param_distributions")
COLUMN_PICKERS = {"iloc", "take", "delete", "hsplit", "T", "transpose"}


@dataclass(frozen=True)
class Part:
    """An estimator within a classifier, or the classifier itself."""

    estimator: Any
    after: tuple[Any, ...] = ()
    """The steps of a pipeline that its input has been through."""
    branch_width: int | None = None
    """Within a `ColumnTransformer`, how many columns it gets, or 0 if only a fit will tell."""

    @property
    def gets_input(self) -> bool:
        return not self.after and self.branch_width is None


def parts(part: Part) -> Iterator[Part]:
    """`part` and all those within it."""
    yield part
    estimator, after = part.estimator, part.after
    if isinstance(estimator, ColumnTransformer):
        for _, branch, columns in [*estimator.transformers, ("", estimator.remainder, [])]:
            width = 0 if callable(columns) or isinstance(columns, slice) else np.size(columns)
            if not isinstance(branch, str):
                yield from parts(Part(branch, after, 1 if part.branch_width == 1 else width))
        return
    for _, value in _settings(estimator):
        for inner in filter(_is_estimator, _leaves(value)):
            yield from parts(Part(inner, after, part.branch_width))
            if isinstance(estimator, Pipeline):
                after = (*after, inner)


def holds(classifier: Any, kind: type) -> bool:
    return any(isinstance(part.estimator, kind) for part in parts(Part(classifier)))


@dataclass
class ColumnSettings:
    """What a classifier says about the columns of a table."""

    certain: list[str] = field(default_factory=list)
    """The settings that surely mean the table's own columns, such as `Foo's bar`."""
    needs_places: bool = False
    """Whether every column must stay in its place, for what cannot be rewritten."""
    chosen: list[Any] = field(default_factory=list)
    """The names and positions that it asks of its input."""
    positional: str | None = None
    """One of the `certain` settings that goes by position."""
    unstable: tuple[str, str] | None = None
    """A setting by position, and the earlier step whose output has no fixed positions."""

    @classmethod
    def of(cls, classifier: Any, names: Collection[str]) -> "ColumnSettings":
        found = cls()
        for part in parts(Part(classifier)):
            # A part with a single column has either all of its input or none.
            if part.branch_width != 1:
                found._read(part, set(names))
        return found

    def _read(self, part: Part, names: set[str]) -> None:
        estimator = part.estimator
        title, own = type(estimator).__name__, not is_library(type(estimator).__module__)
        if own:
            self._read_code(type(estimator), title, names)
        if isinstance(estimator, ColumnTransformer):
            for branch, transformer, columns in estimator.transformers:
                self._read_branch(part, f"{title}'s {branch}", columns, transformer, names)
            return
        for name, value in _settings(estimator):
            leaves, setting = list(_leaves(value)), f"{title}'s {name}"
            if name in NOT_ABOUT_COLUMNS or not leaves or any(map(_is_estimator, leaves)):
                continue
            for function in filter(callable, leaves):
                self._read_code(function, setting, names)
            several = leaves[0] is not value
            about_columns = bool(ABOUT_COLUMNS.search(name))
            named = [leaf for leaf in leaves if isinstance(leaf, str) and leaf in names]
            as_text = isinstance(value, str) and LIST_AS_TEXT.fullmatch(value)
            if named and (several or own):
                self.chosen += named
                self._pin(setting)
            elif about_columns and (several or as_text):
                self._pin(setting, by_position=None if _has_names(leaves) else part)
            elif several and any(isinstance(leaf, Number) for leaf in leaves):
                self.needs_places = True

    def _read_branch(
        self, part: Part, setting: str, columns: Any, transformer: Any, names: set[str]
    ) -> None:
        if callable(columns):
            # One that goes by type or by a pattern chooses anew in each fit.
            self._read_code(columns, setting, names)
            self.certain.append(setting)
            return
        listed = [columns.start, columns.stop] if isinstance(columns, slice) else _leaves(columns)
        chosen = [each for each in listed if each is not None]
        if part.gets_input:
            self.certain.append(setting)
            if chosen and not _has_names(chosen):
                self.positional = setting
            if transformer != "drop" and not isinstance(columns, slice):
                self.chosen += chosen
        else:
            self._pin(setting, by_position=None if _has_names(chosen) else part)

    def _read_code(self, own: Any, setting: str, names: set[str]) -> None:
        """Look in the user's own class or function for such as `X["age"]` and `X[:, 0]`."""
        found = list(contents(own))
        if not any(isinstance(value, CodeType) for value in found):
            return
        for value in found:
            if isinstance(value, CodeType):
                keys = list(_constant_keys(value))
                if names.intersection(key for key in keys if isinstance(key, str)):
                    self._pin(setting)
                self.needs_places |= bool(keys) or not COLUMN_PICKERS.isdisjoint(value.co_names)
            elif isinstance(value, str):
                self.needs_places |= value in names
            elif isinstance(value, list) and _has_names(value) and names.issuperset(value):
                self._pin(setting)

    def _pin(self, setting: str, by_position: Part | None = None) -> None:
        self.certain.append(setting)
        self.needs_places = True
        if not by_position:
            return
        self.positional = setting
        for step in by_position.after:
            for part in parts(Part(step)):
                if not _has_fixed_output(part.estimator):
                    self.unstable = setting, type(part.estimator).__name__


def _has_fixed_output(step: Any) -> bool:
    """Whether each column that `step` gives has a place that the values cannot change."""
    if isinstance(step, OneHotEncoder):
        return not isinstance(step.categories, str)
    if hasattr(step, "add_indicator"):
        return not step.add_indicator
    holders = Pipeline | ColumnTransformer | FeatureUnion
    return (
        isinstance(step, OneToOneFeatureMixin | FunctionTransformer | PolynomialFeatures | holders)
        or isinstance(getattr(step, "n_components", None), int)
        or hasattr(step, "fit_resample")
        or not is_library(type(step).__module__)
    )


def _constant_keys(code: CodeType) -> Iterator[Any]:
    """What stands in the brackets of such as `X[0]`, `X[["a", "b"]]` and `X[:, place]`."""
    steps = list(get_instructions(code))
    for at, step in enumerate(steps):
        is_subscript = step.opname == "BINARY_SUBSCR" or step.argrepr == "[]"
        if not is_subscript or steps[at - 2].argval == "shape":
            continue
        for earlier in reversed(steps[:at]):
            if earlier.opname in ("LOAD_CONST", "LOAD_SMALL_INT"):
                yield from _leaves(earlier.argval)
            elif earlier.opname == "BUILD_TUPLE":
                yield ()
            elif earlier.opname not in ("BUILD_LIST", "LIST_EXTEND"):
                break


def _settings(estimator: Any) -> Iterator[tuple[str, Any]]:
    """An estimator's own parameters, and for a search each value that it would try."""
    has_params = hasattr(estimator, "get_params")
    params = estimator.get_params(deep=False) if has_params else getattr(estimator, "__dict__", {})
    for name, value in params.items():
        if name not in SEARCH_GRIDS:
            yield name, value
            continue
        for grid in [value] if isinstance(value, Mapping) else value:
            for param, tried in grid.items():
                if np.iterable(tried):
                    yield from ((param.rpartition("__")[2], each) for each in tried)


def _leaves(value: Any) -> Iterator[Any]:
    """The single values within nested containers, the keys of dictionaries among them."""
    if isinstance(value, Mapping):
        value = list(value.items())
    elif isinstance(value, Iterable) and hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | set | frozenset | range):
        for each in value:
            yield from _leaves(each)
    else:
        yield value


def _is_estimator(value: Any) -> bool:
    return not isinstance(value, type) and (hasattr(value, "fit") or hasattr(value, "get_params"))


def _has_names(values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, str) for value in values)

"""From data in memory to a dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress
from numbers import Integral
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from prepablate.conversion import as_matrix, as_series
from prepablate.errors import ARGUMENTS
from prepablate_engine.data import containers
from prepablate_engine.data.column_types import LARGEST, as_text
from prepablate_engine.data.dataset import Dataset, Role
from prepablate_engine.data.labelled_rows import LabelledRows
from prepablate_engine.data.sets import ColumnRules, checked_sets
from prepablate_engine.files.names import Names, literal
from prepablate_engine.readers.table_columns import table_dataset
from prepablate_engine.settings import Inputs
from prepablate_store.errors import SettingError, UserError

DATASET_NAME = "data"


@dataclass(frozen=True)
class Part:
    """The training, the evaluation or the holdout instances."""

    features: Any
    labels: Any
    groups: Any = None
    weights: Any = None
    times: Any = None
    folds: Any = None

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        groups: Any = None,
        weights: Any = None,
        time: Any = None,
        folds: str | None = None,
    ) -> Self:
        """Each of the others may be the name of a column of `X`."""
        features = as_matrix(X)
        if y is None:
            raise UserError("Ablation requires y to be passed, but the target y is None.")
        given = {"label": y, "fold_column": groups, "weight_column": weights}
        given |= {"time_column": time, "folds_from": folds}
        for option, name in given.items():
            if isinstance(name, str):
                columns = Names(list(map(str, containers.column_labels(features) or ())))
                if (place := columns.find(name)) is None:
                    raise SettingError(option, columns.no_match(name))
                given[option] = containers.take_columns(features, place)
                others = [other for other in range(features.shape[1]) if other != place]
                features = containers.take_columns(features, others)
        _require_one_order({"X": features} | {ARGUMENTS[name]: given[name] for name in given})
        return cls(features, *given.values())

    def rows(self, role: Role) -> pl.DataFrame:
        count = self.features.shape[0]
        rows = pl.select(line=pl.int_range(count), file=None, role=pl.lit(role))
        groups = [None] * count if self.groups is None else self.groups
        given = [("label", "y", self.labels), ("group", "groups", groups)]
        given += [("weight", "sample_weight", self.weights)]
        given += [("time", "time", self.times), ("fold", "cv", self.folds)]
        for column, name, values in (each for each in given if each[2] is not None):
            if len(series := as_series(name, values)) != count:
                raise UserError(f"X has {count:,} rows, but {name} has {len(series):,}.")
            rows = rows.with_columns(as_text(series).alias(column))
        return rows


def _require_one_order(arguments: dict[str, Any]) -> None:
    """Rows are paired by position, as in scikit-learn, where pandas would go by the index."""
    indexes = {k: v.index for k, v in arguments.items() if containers.kind_of(v) == "pandas"}
    for (first, one), (second, other) in combinations(indexes.items(), 2):
        if len(one) != len(other) or one.nlevels != other.nlevels or one.equals(other):
            continue
        if one.isin(other).all() and other.isin(one).all():
            raise UserError(
                f"{first} and {second} have the same index in different orders, so their rows may "
                f"not belong together. Give {second}.loc[{first}.index] to pair them by index, or "
                f"{second}.to_numpy() to pair them by position."
            )


class Data:
    """All of a study's instances, both as they were given and as the engine takes them."""

    def __init__(
        self,
        parts: Mapping[Role, Part],
        feature_names: Sequence[str] | None,
        task: str | None = None,
    ) -> None:
        first = parts["train"].features
        if not (task or as_series("y", parts["train"].labels).dtype.is_numeric()):
            # Digits that could have been given as numbers, and were not, name classes.
            task = "classification"
        self._labelled = LabelledRows(
            pl.concat([parts[role].rows(role) for role in parts], how="diagonal"),
            (),
            typed=False,
            task=task,
        )
        self.features = containers.stack([_like(first, parts[r].features, r) for r in parts])
        """In the user's own container, with the rows that have no label still in it."""
        self.rows = self._labelled.used
        self._own_names = containers.column_labels(first)
        self.columns = Names(_names(first, self._own_names, feature_names))
        self.is_regression = self._labelled.is_regression
        self.label_values = None if self.is_regression else self._label_values(parts)

    def _label_values(self, parts: Mapping[Role, Part]) -> dict[str, Any]:
        """Each label as the user gave it in its first row, since a scored row may misspell it."""
        given = np.concatenate([np.asarray(part.labels, object).ravel() for part in parts.values()])
        firsts = self._labelled.rows.unique("label", keep="first", maintain_order=True)
        return dict(zip(firsts["label"], given[firsts["source"].to_numpy()], strict=True))

    def by_name(self, members: Any) -> list[str]:
        """A whole number is a column's position, unless the columns are labelled by numbers.

        A boolean for each column is a mask, as in scikit-learn.
        """
        numbered = any(isinstance(name, Integral) for name in self._own_names or ())
        names = self.columns.names
        members = _listed(members)
        if members and all(isinstance(each, bool | np.bool_) for each in members):
            if len(members) != len(names):
                raise UserError(
                    f"A mask of columns has {len(members):,} values for {len(names):,}."
                )
            return list(compress(names, members))
        return [
            names[int(each)]
            if isinstance(each, Integral) and not numbered and 0 <= int(each) < len(names)
            else str(each)
            for each in members
        ]

    def set_names(self, members: Any, dataset: Dataset) -> list[str]:
        """A number that is no set's name stands for the set which holds that column."""
        names, columns = [], dataset.columns.to_list()
        groupings = dataset.groupings.values()
        for each in _listed(members):
            [column] = self.by_name([each])
            is_set = isinstance(each, str) or any(str(each) in by.sets for by in groupings)
            if is_set or column not in columns:
                names.append(str(each))
            else:
                names += [by.sets[by.set_of_column[columns.index(column)]] for by in groupings]
        return list(dict.fromkeys(names))

    def dataset(self, inputs: Inputs, sets: Any, *, encode: bool, may_guess: bool) -> Dataset:
        """Only if it `may_guess` are columns that look like identifiers left out."""
        if isinstance(sets, Sequence):
            sets = {f"set{place}": members for place, members in enumerate(sets)}
        if sets is not None:
            sets = {name: self.by_name(members) for name, members in checked_sets(sets).items()}
        rules = ColumnRules(inputs, sets)
        rules.require_own_groupings()
        ignored = rules.matching(inputs.ignore, self.columns)
        used = [place for place in range(len(self.columns.names)) if place not in ignored]
        if not used:
            raise SettingError("ignore", "it leaves no column")
        if containers.kind_of(self.features) == "sparse":
            whole, identifiers = self._unencoded(self._matrix(used), used, rules), None
        elif encode:
            whole, identifiers = table_dataset(
                DATASET_NAME,
                {place: self._column(place) for place in used},
                self.columns,
                self._labelled,
                rules,
                typed=False,
                find_identifiers=may_guess and self._own_names is not None,
            )
        else:
            frame = pl.DataFrame([_flat(self._column(place)) for place in used])[self.rows]
            whole, identifiers = self._unencoded(frame, used, rules), None
        rules.require_matches()
        told = [self._labelled.summary("y")] * self.is_regression
        whole = replace(whole, notes=[*told, *whole.notes], label_values=self.label_values)
        [dataset] = self._labelled.datasets(whole, identifiers, None)
        return dataset

    def _column(self, place: int) -> pl.Series:
        values = containers.take_columns(self.features, place)
        return as_series(self.columns.names[place], values)

    def _matrix(self, used: list[int]) -> csr_array:
        matrix = csr_array(self.features, dtype=np.float64)[self.rows][:, used]
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        if not (abs(matrix.data) <= LARGEST).all():
            raise UserError("The sparse matrix holds NaN or infinity.")
        return matrix

    def _unencoded(
        self, values: csr_array | pl.DataFrame, used: list[int], rules: ColumnRules
    ) -> Dataset:
        is_sparse = isinstance(values, csr_array)
        for setting in "categorical", "text":
            if getattr(rules.inputs, setting):
                taker = "a sparse matrix is used" if is_sparse else "the estimator gets X"
                raise SettingError(setting, f"it says how to encode, but {taker} as it is")
        groupings, notes = rules.groupings(self.columns, used, pool_others=is_sparse)
        return Dataset(
            DATASET_NAME,
            "sparse" if is_sparse else "table",
            pl.DataFrame(),
            values,
            pl.Series([self.columns.names[place] for place in used], dtype=pl.String),
            groupings,
            notes=[f"{len(used):,} columns, used as they are", *notes],
            given_columns=self.columns.names,
        )


def _listed(members: Any) -> list[Any]:
    if members is None:
        return []
    return [members] if isinstance(members, str | Integral) else list(members)


def _flat(column: pl.Series) -> pl.Series:
    """The estimator gets the user's own cells. These only name the data, and show equal rows."""
    if column.dtype in (pl.List, pl.Struct, pl.Object, pl.Binary):
        return pl.Series(column.name, list(map(repr, column.to_list())))
    return column


def _names(features: Any, own: list[Any] | None, given: Sequence[str] | None) -> list[str]:
    width = features.shape[1]
    chosen = own if given is None else given
    names = [f"x{place}" for place in range(width)] if chosen is None else list(map(str, chosen))
    if len(names) != width:
        raise SettingError("feature_names", f"there are {len(names):,} for {width:,} columns")
    if (repeated := pl.Series(names).is_duplicated()).any():
        raise UserError(f"Two columns are named {names[repeated.arg_true()[0]]!r}.")
    return list(map(literal, names))


def _like(training: Any, features: Any, role: Role) -> Any:
    """`features` with the training data's columns, in their order."""
    kinds = containers.kind_of(training), containers.kind_of(features)
    if kinds[0] != kinds[1]:
        raise UserError(f"The training data is of the kind {kinds[0]}, but the {role} {kinds[1]}.")
    if (wanted := containers.column_labels(training)) is None:
        if features.shape[1] != training.shape[1]:
            widths = f"{features.shape[1]:,} columns, and the training data {training.shape[1]:,}"
            raise UserError(f"The {role} data has {widths}.")
        return features
    places = {name: place for place, name in enumerate(features.columns)}
    if lacking := [name for name in wanted if name not in places]:
        raise UserError(f"The {role} data lacks the column {lacking[0]!r}.")
    return containers.take_columns(features, [places[name] for name in wanted])

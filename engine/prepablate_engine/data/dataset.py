"""One problem of classification or regression, as every reader supplies it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from prepablate_engine.data.column_types import ColumnType
from prepablate_engine.data.values import Values

Role = Literal["train", "evaluation", "holdout"]
ROLES: tuple[Role, ...] = ("train", "evaluation", "holdout")

INSTANCE_SCHEMA = pl.Schema(
    {
        "identifier": pl.String(),
        # The first label is trained on, and any of them counts as correct.
        "labels": pl.List(pl.String),
        "role": pl.String(),
        # Instances that share a group stay within one fold. Null where rows are not grouped.
        "group": pl.String(),
        "sentence": pl.String(),
    }
)
# Instances may also have a number to predict, a weight, a moment in time, and the name of a fold.
# Until they are split they may have a `subject`, such as a patient whose identifier has many rows.
OPTIONAL_COLUMNS = "^(target|weight|time|fold|subject)$"


@dataclass(frozen=True)
class Grouping:
    """A division of a dataset's columns into named sets."""

    sets: tuple[str, ...]
    """In code-point order."""
    set_of_column: NDArray[np.int32]

    @classmethod
    def from_names(cls, set_name_of_column: Sequence[str] | pl.Series) -> Self:
        names = pl.Series(set_name_of_column, dtype=pl.String)
        sets = tuple(sorted(names.unique()))
        return cls(sets, names.cast(pl.Enum(sets)).to_physical().to_numpy().astype(np.int32))


@dataclass(frozen=True)
class Dataset:
    name: str
    kind: Literal["features", "table", "sparse"]
    """Chooses the defaults: the paper's for `features`, the tables' for the others."""
    instances: pl.DataFrame
    """`INSTANCE_SCHEMA`, one row for each row of `values`. A regression also has a `target`, whose
    text is the label; and rows that the user weighted have a `weight`, which is above 0."""
    values: Values
    """A matrix is used as it is. A frame, and vectors, are encoded anew in each fold."""
    columns: pl.Series
    """The name of each column of `values`."""
    groupings: Mapping[str, Grouping]
    dropped: Mapping[str, int] = field(default_factory=dict)
    """How many instances were left out, by reason."""
    notes: Sequence[str] = ()
    """What the user should be told about how the input was read."""
    descriptions: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """Plain names, by grouping and set, for sets whose own names are codes."""
    dates: Sequence[str] = ()
    """The columns of `values` whose numbers stand for dates."""
    column_types: Sequence[ColumnType] = ()
    """How each column of a table's `values` was read from its cells, as new rows' cells must be."""
    given_columns: Sequence[str] = ()
    """A table's columns in their order, used or not, but for its labels, groups and datasets."""
    ignored_columns: Collection[str] = ()
    """Those of them that the user left out."""
    label_values: Mapping[str, Any] | None = None
    """The labels as the user had them, if that was in Python."""

    @property
    def is_regression(self) -> bool:
        return "target" in self.instances

    def rows(self, role: Role) -> NDArray[np.intp]:
        return np.flatnonzero((self.instances["role"] == role).to_numpy())

"""Labelled rows, from a table or a sparse file: which are used, and which datasets they form."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from prepablate_engine.data.column_types import ColumnType, Fault
from prepablate_engine.data.dataset import INSTANCE_SCHEMA, OPTIONAL_COLUMNS, ROLES, Dataset
from prepablate_engine.data.labels import (
    are_strays,
    as_in_training,
    labels_named,
    rare_labels_note,
    refuse_continuous,
)
from prepablate_engine.data.own_folds import read_fold_names
from prepablate_engine.data.targets import measurement_type, read_targets, read_weights
from prepablate_engine.data.time_order import read_moments
from prepablate_engine.data.values import Values, comparable, row_hashes
from prepablate_engine.files.names import some
from prepablate_store.errors import InputError, UserError, mention

# Where this share of the training rows differ from each other, two equal rows are no accident.
DISTINCTIVE = 0.95


class LabelledRows:
    """`rows` has `file`, `line`, `role` and `label`, and may have `group`, `dataset`, `weight`,
    `time` and `fold`.

    Training rows come first. Rows from memory have no file, and their line is their position. If
    they were `typed` by a person, a label may have stray spellings. `exact` labels are all kept,
    as classes. Without a `task`, the labels decide it.
    """

    def __init__(
        self,
        rows: pl.DataFrame,
        drop_labels: Collection[str],
        *,
        typed: bool,
        exact: bool = False,
        task: str | None = None,
    ) -> None:
        absent = {"group": None, "dataset": ""}
        rows = rows.with_columns(
            pl.lit(value, pl.String).alias(name)
            for name, value in absent.items()
            if name not in rows.columns
        ).with_row_index("source")
        labels, training_rows = rows["label"], _training_rows(rows)
        wanted = labels.head(training_rows)
        wanted = wanted.filter(~wanted.is_in(labels_named(drop_labels, labels)))
        numbers, self._notes = measurement_type(
            wanted, task or ("classification" if exact else None)
        )
        if not (exact or numbers):
            labels, respelt = as_in_training(labels, training_rows, typed=typed)
            self._notes += respelt
        label, unwanted = pl.col("label"), labels_named(drop_labels, labels)
        self._notes += [
            f"no row has the label {name!r}, so {mention('drop_labels')} leaves out none for it"
            for name in drop_labels
            if not labels_named([name], labels)
        ]
        unlabelled = pl.when(label.is_null()).then(pl.lit("no label"))
        reason = unlabelled.when(label.is_in(unwanted)).then("the label " + label)
        rows = rows.with_columns(label=labels).with_columns(reason=reason)
        if numbers:
            rows = _with_targets(rows, numbers)
        if "weight" in rows:
            rows = _with_weights(rows)
        if not numbers:
            rows = _without_strays(rows, exact=exact)
        self._dropped = rows.drop_nulls("reason").group_by("dataset", "reason").len()
        self.rows = _usable(rows)
        self.used = self.rows["source"].to_numpy()
        """The places of `self.rows` among all that were given."""
        self.training_rows = _training_rows(self.rows)
        """How many of `self.rows`, from the first on, are for training."""
        if not self.training_rows:
            raise UserError(f"{rows['file'][0] or 'The data'}: no training row has a usable label")
        if self.rows["dataset"].has_nulls():
            row = self.rows["dataset"].is_null().arg_true()[0]
            raise self.fault(row, "the dataset column is empty")
        groups = self.rows["group"].head(self.training_rows)
        if groups.has_nulls() and groups.count():
            cause = "the row has no group; fill it in (merged cells keep a value in one row only)"
            raise self.fault(groups.is_null().arg_true()[0], cause)
        if "time" in self.rows:
            self.rows = self.rows.with_columns(time=read_moments(self.rows["time"], self.fault))
        if "fold" in self.rows:
            folds = read_fold_names(self.rows["fold"], self.training_rows, self.fault)
            self.rows = self.rows.with_columns(fold=folds)

    def fault(self, row: int, cause: str) -> UserError:
        """An error about one of `self.rows`."""
        return _fault(self.rows, row, cause)

    @property
    def is_regression(self) -> bool:
        return "target" in self.rows

    def summary(self, source: str) -> str:
        """What is to be predicted from the column `source`, as a note."""
        if not self.is_regression:
            return f"labels, from {source}: {some(self.rows['label'].unique().sort().to_list())}"
        targets = self.rows["target"].to_numpy()
        return f"a regression of {source}, which runs from {targets.min():g} to {targets.max():g}"

    def fault_from(self, first_row: int) -> Fault:
        """Makes the errors of a part of `self.rows`, whose own rows count from 0."""
        return lambda row, cause: self.fault(first_row + row, cause)

    def datasets(
        self, whole: Dataset, identifiers: pl.Series | None, wanted: Collection[str] | None
    ) -> Iterator[Dataset]:
        """Divide `whole`, whose values are those of `self.rows`, and fill in its instances."""
        position = (pl.int_range(pl.len()).over("role") + 1).cast(pl.String)
        named = pl.lit(identifiers, pl.String)
        rows = self.rows.with_row_index("row").with_columns(
            given=named, identifier=pl.coalesce(named, position), sentence=None
        )
        rows = rows.with_columns(labels=pl.col("label").reshape((-1, 1)).arr.to_list())
        for suffix, part in _by_dataset(rows):
            if wanted is not None and whole.name + suffix not in wanted:
                continue
            values = (
                whole.values if len(part) == len(rows) else whole.values[part["row"].to_numpy()]
            )
            dropped = self._dropped.filter(pl.col("dataset").fill_null(suffix) == suffix)
            dropped = dropped.group_by("reason").agg(pl.sum("len")).sort("reason")
            training = part["label"].head(_training_rows(part))
            rare = [] if self.is_regression else rare_labels_note(training)
            yield replace(
                whole,
                name=whole.name + suffix,
                instances=part.select(*INSTANCE_SCHEMA, OPTIONAL_COLUMNS).cast(INSTANCE_SCHEMA),
                values=values,
                dropped=dict(dropped.iter_rows()),
                notes=[*whole.notes, *self._notes, *rare, *self._overlaps(part, values)],
            )

    def _overlaps(self, part: pl.DataFrame, values: Values) -> list[str]:
        """Refuse instances on both sides of a split, and tell of what only may be a leak."""
        if part["role"].n_unique() == 1:
            return []
        part = part.with_columns(content=row_hashes(comparable(values)))
        notes = []
        for index, role in enumerate(ROLES[1:], 1):
            scored = part.filter(role=role)
            earlier = part.filter(pl.col("role").is_in(ROLES[:index]))
            if groups := scored.join(earlier, on="group", how="semi")["group"].n_unique():
                notes.append(f"{groups:,} of the {role} data's groups are in the other data too")
            if earlier["content"].n_unique() < DISTINCTIVE * len(earlier):
                continue
            twins = scored.join(earlier, on=["content", "given"], how="semi", nulls_equal=True)
            if twins["given"].count() or 2 * len(twins) > len(scored):
                raise self.fault(
                    twins.sort("row")["row"][0],
                    f"this instance, and {len(twins) - 1:,} more of the {role} data, are in the "
                    f"{' or '.join(ROLES[:index])} data too. That is a leak: remove one of each",
                )
            if len(twins):
                notes.append(f"{len(twins):,} {role} rows have the same values as rows elsewhere")
        return notes


def _fault(rows: pl.DataFrame, row: int, cause: str) -> UserError:
    file, line, role = rows.select("file", "line", "role").row(row)
    if file is None:
        return UserError(f"Row {line} of the {role} data, counting from 0: {cause}")
    return InputError(file, cause, line)


def _with_targets(rows: pl.DataFrame, numbers: ColumnType) -> pl.DataFrame:
    wanted = rows.select(pl.when(pl.col("reason").is_null()).then("label")).to_series()
    targets = read_targets(wanted, numbers, partial(_fault, rows))
    gap = pl.when(targets.is_null()).then(pl.lit("no label"))
    return rows.with_columns(target=targets, reason=pl.coalesce("reason", gap))


def _with_weights(rows: pl.DataFrame) -> pl.DataFrame:
    """A row that is left out anyway needs no weight."""
    used = _usable(rows)
    read = read_weights(used["weight"], _training_rows(used), partial(_fault, used))
    weights = pl.Series(np.ones(len(rows))).scatter(used["source"], read)
    weightless = pl.when(weights == 0).then(pl.lit("a weight of 0"))
    return rows.with_columns(weight=weights, reason=pl.coalesce("reason", weightless))


def _without_strays(rows: pl.DataFrame, *, exact: bool) -> pl.DataFrame:
    """Mark the rows of stray labels as left out, and refuse labels that are no classes."""
    usable = _usable(rows.select("source", "dataset", "role", "label", "reason"))
    for _, part in _by_dataset(usable):
        if len(training := part["label"].head(_training_rows(part))):
            refuse_continuous(training)
        if not exact and len(strays := part.filter(are_strays(part))):
            why = "the label " + strays["label"] + ", too rare to learn or score"
            rows = rows.with_columns(rows["reason"].scatter(strays["source"], why))
    return rows


def _training_rows(rows: pl.DataFrame) -> int:
    return int((rows["role"] == "train").sum())


def _by_dataset(rows: pl.DataFrame) -> list[tuple[str, pl.DataFrame]]:
    # Dividing rows copies them, even into one part.
    if (rows["dataset"].eq_missing("")).all():
        return [("", rows)]
    parts = rows.drop_nulls("dataset").partition_by("dataset", as_dict=True)
    return [(name, parts[(name,)]) for (name,) in sorted(parts)]


def _usable(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows that there is no reason to leave out."""
    return rows.filter(pl.col("reason").is_null()).drop("reason")

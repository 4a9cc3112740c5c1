"""Labelled rows, from a table or a sparse file: which are used, and which datasets they form."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from prepablate_engine.data.dataset import INSTANCE_SCHEMA, ROLES, Dataset, Role
from prepablate_engine.files.names import folded
from prepablate_engine.files.opening import Files, pair
from prepablate_engine.files.spellings import merge_stray_spellings
from prepablate_engine.settings import Inputs
from prepablate_store.errors import InputError, SettingError, UserError

# More labels than this that look like measurements are taken for a continuous variable.
MANY_LABELS = 20
# Where this share of the training rows differ from each other, two equal rows are no accident.
DISTINCTIVE = 0.95


def sources(
    files: Files, inputs: Inputs, wanted: Collection[str] | None
) -> Iterator[tuple[str, list[tuple[Role, Path]]]]:
    """The files that are read together, under their dataset's name or the start of their names."""
    paired = pair(files, None if inputs.dataset_column else wanted)
    for name, paths in paired.items():
        listed = [(role, path) for role in ROLES for path in paths.get(role, ())]
        first_role: dict[Path, Role] = {}
        for role, path in listed:
            if (other := first_role.setdefault(path.resolve(), role)) != role:
                raise InputError(path, f"it is given as both {other} and {role} data: a leak")
        if inputs.dataset_column:
            name = f"{name}-" if len(paired) > 1 else ""
        yield name, listed


class LabelledRows:
    """`rows` has `file`, `line`, `role` and `label`, and may have `group` and `dataset`.

    Rows from memory have no file, and their line is their position. If they were `typed` by a
    person, a label may have stray spellings.
    """

    def __init__(self, rows: pl.DataFrame, drop_labels: Collection[str], *, typed: bool) -> None:
        absent = {"group": None, "dataset": ""}
        rows = rows.with_columns(
            pl.lit(value, pl.String).alias(name)
            for name, value in absent.items()
            if name not in rows.columns
        ).with_row_index("source")
        labels = _without_empty_decimals(rows["label"])
        labels, self._notes = merge_stray_spellings(labels, "the labels") if typed else (labels, [])
        unwanted = _labels_named(drop_labels, labels)
        unlabelled = pl.when(labels.is_null()).then(pl.lit("no label"))
        reason = unlabelled.when(labels.is_in(unwanted)).then("the label " + pl.col("label"))
        rows = rows.with_columns(label=labels).with_columns(reason=reason)
        self._dropped = rows.drop_nulls("reason").group_by("dataset", "reason").len()
        self.rows = rows.filter(pl.col("reason").is_null())
        self.used = self.rows["source"].to_numpy()
        """The places of `self.rows` among all that were given."""
        self.training_rows = int((self.rows["role"] == "train").sum())
        """They come first."""
        if not self.training_rows:
            raise UserError(f"{rows['file'][0] or 'The data'}: no training row has a usable label")
        if self.rows["dataset"].has_nulls():
            row = self.rows["dataset"].is_null().arg_true()[0]
            raise self.fault(row, "the dataset column is empty")
        for _, part in self.rows.head(self.training_rows).group_by("dataset"):
            _refuse_continuous(part["label"])

    def fault(self, row: int, cause: str) -> UserError:
        """An error about one of `self.rows`."""
        file, line, role = self.rows.select("file", "line", "role").row(row)
        if file is None:
            return UserError(f"Row {line} of the {role} data, counting from 0: {cause}")
        return InputError(file, cause, line)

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
        for (suffix,), part in sorted(rows.partition_by("dataset", as_dict=True).items()):
            if wanted is not None and whole.name + suffix not in wanted:
                continue
            values = (
                whole.values if len(part) == len(rows) else whole.values[part["row"].to_numpy()]
            )
            dropped = self._dropped.filter(pl.col("dataset").fill_null(suffix) == suffix)
            dropped = dropped.group_by("reason").agg(pl.sum("len")).sort("reason")
            yield replace(
                whole,
                name=whole.name + suffix,
                instances=part.select(INSTANCE_SCHEMA.names()).cast(INSTANCE_SCHEMA),
                values=values,
                dropped=dict(dropped.iter_rows()),
                notes=[*whole.notes, *self._notes, *self._overlaps(part, values)],
            )

    def _overlaps(self, part: pl.DataFrame, values: csr_array | pl.DataFrame) -> list[str]:
        """Refuse instances on both sides of a split, and tell of what only may be a leak."""
        if part["role"].n_unique() == 1:
            return []
        part = part.with_columns(content=_row_hashes(values))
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


def _row_hashes(values: csr_array | pl.DataFrame) -> pl.Series:
    if isinstance(values, pl.DataFrame):
        return values.hash_rows()
    return pl.Series(values @ np.random.default_rng(0).random(values.shape[1]))


def _without_empty_decimals(labels: pl.Series) -> pl.Series:
    """`1.0` is the label `1`, unless it stands among such as `1.5`. And `007` is not `7`."""
    if labels.str.contains(r"^-?[0-9]+(\.0+)?$").all():
        return labels.str.replace(r"\.0+$", "")
    return labels


def _labels_named(names: Collection[str], labels: pl.Series) -> list[str]:
    known = labels.drop_nulls().unique().to_list()
    loose = {folded(name) for name in names if name not in known}
    return [label for label in known if label in names or folded(label) in loose]


def _refuse_continuous(labels: pl.Series) -> None:
    distinct = labels.unique().sort()
    numbers = distinct.str.replace(",", ".").cast(pl.Float64, strict=False).drop_nulls()
    numeric = len(numbers) >= 0.9 * len(distinct) and not distinct.str.contains("^0[0-9]").any()
    many, rows_a_label = len(distinct) > MANY_LABELS, len(labels) / len(distinct)
    found = f"{len(distinct):,} values in {len(labels):,} rows, such as {distinct[0][:40]}"
    if numeric and (
        (many or rows_a_label < 2) if (numbers % 1 != 0).any() else (many and rows_a_label < 5)
    ):
        cause = f"the label is continuous ({found}). Classifiers need classes: cut it into bands"
        raise SettingError("label", cause)
    if many and rows_a_label < 1.1:
        raise SettingError("label", f"nearly every row has a label of its own ({found})")

"""Tables as datasets: a row for each instance, and a column for each thing known about it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from prepablate_engine.data.column_types import Column, as_text, is_whole, read_column
from prepablate_engine.data.dataset import Dataset, Role
from prepablate_engine.data.identifiers import is_identifier, is_named_like_one
from prepablate_engine.data.labelled_rows import LabelledRows, sources
from prepablate_engine.data.sets import ColumnRules
from prepablate_engine.files.delimited import read_delimited
from prepablate_engine.files.names import Names, some
from prepablate_engine.files.opening import Files, format_suffix
from prepablate_engine.files.parquet import read_parquet
from prepablate_engine.files.table import Table
from prepablate_engine.files.workbook import read_workbook
from prepablate_engine.settings import Inputs
from prepablate_store.errors import InputError, SettingError, UserError, mention

DEFAULT_LABEL = "label"
FORMATS = {".parquet": read_parquet, ".pq": read_parquet, ".xlsx": read_workbook}
TREATMENT = {
    "numbers": "numbers, standardised",
    "dates": "dates and times, as standardised numbers of days",
    "categories": "categories, an indicator for each value",
}


def read(files: Files, inputs: Inputs, wanted: Collection[str] | None) -> Iterator[Dataset]:
    rules = ColumnRules(inputs)
    rules.require_own_groupings()
    inputs = replace(inputs, label=inputs.label or DEFAULT_LABEL)
    for name, paths in sources(files, inputs, wanted):
        tables = [(role, _read_table(path, str(inputs.label))) for role, path in paths]
        columns = Names([column.name for column in tables[0][1].columns])
        special = _special_columns(inputs, columns, rules)
        unused = rules.matching(inputs.ignore, columns) - set(special.values())
        cells = _stack(tables, columns, unused)
        rows = pl.concat(
            table.lines.to_frame("line").with_columns(
                file=pl.lit(str(table.path)), role=pl.lit(role)
            )
            for role, table in tables
        ).with_columns(**{use: as_text(cells[place]) for use, place in special.items()})
        typed = any(table.typed for _, table in tables)
        roster = LabelledRows(rows, inputs.drop_labels, typed=typed)
        features = {at: column for at, column in cells.items() if at not in special.values()}
        whole, identifiers = table_dataset(name, features, columns, roster, rules, typed=typed)
        labels = roster.rows["label"].unique().sort().to_list()
        source = some([columns.names[special["label"]]])
        notes = [f"labels, from {source}: {some(labels)}", *whole.notes]
        yield from roster.datasets(replace(whole, notes=notes), identifiers, wanted)
    if wanted is None:
        rules.require_matches()


def _read_table(path: Path, label: str) -> Table:
    table = FORMATS.get(format_suffix(path), read_delimited)(path, label)
    if table.lines.is_empty():
        raise InputError(path, "the table has a header but no rows")
    return table


def _special_columns(inputs: Inputs, columns: Names, rules: ColumnRules) -> dict[str, int]:
    """The places of the columns that say something about a row and are no features."""
    named = [
        ("label", "label", inputs.label),
        ("group", "fold_column", inputs.fold_column),
        ("dataset", "dataset_column", inputs.dataset_column),
    ]
    special: dict[str, int] = {}
    for use, option, name in named:
        if name is None:
            continue
        if (place := columns.find(name)) is None:
            raise SettingError(option, columns.no_match(name))
        if place in special.values():
            raise SettingError(option, f"the column {name!r} already has another use")
        if place in rules.in_sets(columns):
            raise SettingError(
                "sets", f"{name!r} is given as {mention(option)}, so it is no feature"
            )
        special[use] = place
    return special


def _stack(
    tables: Sequence[tuple[Role, Table]], columns: Names, unused: Collection[int]
) -> dict[int, pl.Series]:
    """The first table's columns by place, each with the rows of all the tables."""
    parts: dict[int, list[pl.Series]] = {
        place: [] for place in range(len(columns.names)) if place not in unused
    }
    for _, table in tables:
        own = Names([column.name for column in table.columns])
        for place, its_parts in parts.items():
            if (found := own.find(name := columns.names[place])) is None:
                cause = f"it lacks a column of {tables[0][1].path.name}: {own.no_match(name)}"
                raise InputError(table.path, cause)
            its_parts.append(table.columns[found].alias(name))
    return {place: _join(its_parts) for place, its_parts in parts.items()}


def _join(parts: Sequence[pl.Series]) -> pl.Series:
    if len(parts) == 1:
        return parts[0]
    if len({part.dtype for part in parts}) > 1:
        numeric = all(part.dtype.is_numeric() or not part.count() for part in parts)
        parts = [part.cast(pl.Float64) if numeric else as_text(part) for part in parts]
    return pl.concat(parts)


def table_dataset(
    name: str,
    features: dict[int, pl.Series],
    columns: Names,
    roster: LabelledRows,
    rules: ColumnRules,
    *,
    typed: bool,
    find_identifiers: bool = True,
) -> tuple[Dataset, pl.Series | None]:
    """A dataset for `roster` to fill in and divide, and the rows' identifiers if they have any.

    `features` has all the rows that the roster was given, by the column's place in `columns`.
    """
    categorical = rules.matching(rules.inputs.categorical, columns)
    asked_for = rules.in_sets(columns) | categorical
    read: dict[int, Column] = {}
    identifiers, empty = [], []
    for place, cells in features.items():
        if len(cells) > len(roster.used):
            cells = cells.gather(roster.used)
        column = read_column(cells, roster.fault, categorical=place in categorical, typed=typed)
        training = replace(column, values=column.values.head(roster.training_rows))
        if not training.values.count():
            empty.append(cells.name)
        elif not find_identifiers or place in asked_for:
            read[place] = column
        elif is_identifier(training):
            identifiers.append(as_text(cells))
        elif is_named_like_one(cells.name) and column.kind == "numbers" and is_whole(column.values):
            read[place] = Column(as_text(cells), "categories")
        else:
            read[place] = column
    notes = _notes(list(read.values()), identifiers, empty, rules.inputs)
    if not read:
        raise UserError("; ".join([f"{name or 'The table'} has no column to learn from", *notes]))
    groupings, set_notes = rules.groupings(columns, list(read))
    values = pl.DataFrame([column.values for column in read.values()])
    names = pl.Series(values.columns)
    dates = [column.values.name for column in read.values() if column.kind == "dates"]
    whole = Dataset(
        name,
        "table",
        pl.DataFrame(),
        values,
        names,
        groupings,
        notes=notes + set_notes,
        dates=dates,
    )
    return whole, max(identifiers, key=pl.Series.n_unique, default=None)


def _notes(
    read: list[Column], identifiers: list[pl.Series], empty: list[str], inputs: Inputs
) -> list[str]:
    notes = []
    for kind, treatment in TREATMENT.items():
        if of_kind := [column.values for column in read if column.kind == kind]:
            names = [
                f"{each.name} ({each.n_unique():,})" if kind == "categories" else each.name
                for each in of_kind
            ]
            notes.append(f"{treatment}: {some(names, 30 if len(names) <= 30 else 8)}")
    if gaps := [c.values.name for c in read if c.kind != "categories" and c.values.has_nulls()]:
        notes.append(f"missing numbers take the training median: {some(gaps)}")
    for identifier in identifiers:
        repeats = identifier.drop_nulls().is_duplicated().any() and not inputs.fold_column
        advice = (
            f"; it repeats, and {mention('fold_column')} would keep its rows in one fold" * repeats
        )
        notes.append(f"left out as an identifier: {some([identifier.name])}{advice}")
    if empty:
        notes.append(f"left out as empty: {some(empty)}")
    return notes + [note for column in read for note in column.notes]

"""Tables as datasets: a row for each instance, and a column for each thing known about it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from prepablate_engine.data.column_types import (
    as_text,
    refuse_nested,
)
from prepablate_engine.data.dataset import Dataset, Role
from prepablate_engine.data.labelled_rows import LabelledRows
from prepablate_engine.data.labels import without_gap_marks
from prepablate_engine.data.sets import ColumnRules
from prepablate_engine.files.arff import read_arff
from prepablate_engine.files.header import find_header, numbered_header
from prepablate_engine.files.names import Names, folded, some
from prepablate_engine.files.opening import format_suffix, is_part
from prepablate_engine.files.parquet import read_parquet
from prepablate_engine.files.table import FileTable, read_table
from prepablate_engine.readers.pairing import Files, sources
from prepablate_engine.readers.table_columns import table_dataset
from prepablate_engine.settings import Inputs
from prepablate_store.errors import InputError, SettingError, mention

DEFAULT_LABEL = "label"
_WITH_OWN_TYPES = {".parquet": read_parquet, ".pq": read_parquet, ".arff": read_arff}


def read(files: Files, inputs: Inputs, wanted: Collection[str] | None) -> Iterator[Dataset]:
    rules = ColumnRules(replace(inputs, label=inputs.label or DEFAULT_LABEL))
    rules.require_own_groupings()
    for name, paths in sources(files, inputs, wanted):
        yield from _datasets(name, _read_tables(paths, rules.inputs), rules, wanted)
    if wanted is None:
        rules.require_matches()


def _read_tables(
    paths: Sequence[tuple[Role, Path]], inputs: Inputs
) -> list[tuple[Role, FileTable]]:
    """Digits stay text in columns that are no measurements, or that training has as text."""
    label = str(inputs.label)
    as_written = [label, inputs.fold_column, inputs.dataset_column, *inputs.categorical]
    as_written += [inputs.folds_from, inputs.time_column, *inputs.text]
    text_in_training: set[str] = set()

    def may_be_numbers(name: str) -> bool:
        column = Names([name])
        named = any(column.match(pattern) for pattern in as_written if pattern)
        return not named and folded(name) not in text_in_training

    tables = []
    for role, path in paths:
        table = read_any_table(
            path, label, may_be_numbers, f" Name the labels with {mention('label')}."
        )
        if role == "train":
            text_in_training |= {folded(c.name) for c in table.columns if not c.dtype.is_numeric()}
        if table.lines.is_empty() and not is_part(path):
            raise InputError(path, "the table has a header but no rows")
        tables.append((role, table))
    return tables


def read_any_table(
    path: Path, needed: str, may_be_numbers: Callable[[str], bool], advice: str = ""
) -> FileTable:
    """The header is the row that names the `needed` column. `advice` is for when none does."""
    if read_typed := _WITH_OWN_TYPES.get(format_suffix(path)):
        table = read_typed(path)
        if (names := Names([column.name for column in table.columns])).find(needed) is None:
            raise InputError(path, names.no_match(needed) + advice)
        return table
    if needed.isdecimal() and (numbered := numbered_header(path)) and needed in numbered.names:
        return read_table(numbered, may_be_numbers)
    header = find_header(path, [[needed]])
    if header.is_data(header.place([needed])):
        # The name was one of the labels, and not that of their column.
        header = find_header(path, [])
    place = header.place([needed])
    if place is None and len(header.names) < 2:
        cause = "expected a header of columns, with commas, tabs, semicolons or bars between them"
        raise InputError(path, cause, header.row.line)
    header.refuse_lost_data(place)
    if place is None:
        raise InputError(path, Names(header.names).no_match(needed) + advice, header.row.line)
    return read_table(header, may_be_numbers)


def _datasets(
    name: str,
    tables: list[tuple[Role, FileTable]],
    rules: ColumnRules,
    wanted: Collection[str] | None,
) -> Iterator[Dataset]:
    first, inputs = tables[0][1], rules.inputs
    columns = Names([column.name for column in first.columns])
    special = _special_columns(inputs, columns, rules)
    ignored = rules.matching(inputs.ignore, columns) - set(special.values())
    places = [place for place in range(len(columns.names)) if place not in ignored]
    names = [columns.names[place] for place in places]
    # Only training rows are in folds.
    unneeded = columns.names[special["fold"]] if "fold" in special else None
    by_file = [
        _columns_named(table, names, first.path.name, None if role == "train" else unneeded)
        for role, table in tables
    ]
    cells = dict(zip(places, zip(*by_file, strict=True), strict=True))
    rows = pl.concat(
        _row_frame(table, role, {use: cells[place][index] for use, place in special.items()})
        for index, (role, table) in enumerate(tables)
    )
    typed = first.typed
    exact = special["label"] in rules.matching(inputs.categorical, columns)
    source, notes = some([columns.names[special["label"]]]), []
    training_rows = int((rows["role"] == "train").sum())
    if typed and "group" in special:
        rows = rows.with_columns(without_gap_marks(rows["group"], training_rows)[0])
    if any(table.typed for _, table in tables) and not exact:
        labels, marks = without_gap_marks(rows["label"], training_rows)
        rows = rows.with_columns(labels)
        keeping = f"name {source} with {mention('categorical')} to keep it as a label"
        notes = [f"in the labels, read {mark!r} as a gap; {keeping}" for mark in marks]
    labelled = LabelledRows(rows, inputs.drop_labels, typed=typed, exact=exact, task=inputs.task)
    features = {place: each for place, each in cells.items() if place not in special.values()}
    whole, identifiers = table_dataset(
        name, features, columns, labelled, rules, typed=typed, row_names=first.row_names
    )
    whole = replace(whole, notes=[*first.notes, labelled.summary(source), *whole.notes, *notes])
    return labelled.datasets(whole, identifiers, wanted)


def _row_frame(table: FileTable, role: Role, special: Mapping[str, pl.Series]) -> pl.DataFrame:
    for cells in special.values():
        refuse_nested(cells, lambda _, cause: InputError(table.path, cause))
    about = {use: as_text(cells) for use, cells in special.items()}
    rows = pl.DataFrame({"line": table.lines, **about})
    return rows.with_columns(file=pl.lit(str(table.path)), role=pl.lit(role))


def _columns_named(
    table: FileTable, names: Sequence[str], origin: str, optional: str | None
) -> list[pl.Series]:
    own, columns = Names([column.name for column in table.columns]), []
    for name in names:
        if (place := own.find(name)) is not None:
            columns.append(table.columns[place].alias(name))
        elif name == optional:
            columns.append(pl.repeat(None, len(table.lines), eager=True))
        else:
            raise InputError(table.path, f"it lacks a column of {origin}: {own.no_match(name)}")
    return columns


def _special_columns(inputs: Inputs, columns: Names, rules: ColumnRules) -> dict[str, int]:
    """The places of the columns that say something about a row and are no features."""
    named = [
        ("label", "label", inputs.label),
        ("group", "fold_column", inputs.fold_column),
        ("dataset", "dataset_column", inputs.dataset_column),
        ("fold", "folds_from", inputs.folds_from),
        ("time", "time_column", inputs.time_column),
        ("weight", "weight_column", inputs.weight_column),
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

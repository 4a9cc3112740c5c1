"""A table's columns as features: the type of each, and which are none."""

from collections.abc import Collection, Mapping, Sequence

import polars as pl

from prepablate_engine.data.column_types import ColumnType, as_text, is_whole, learn_type
from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.identifiers import is_identifier, is_named_like_one
from prepablate_engine.data.labelled_rows import LabelledRows
from prepablate_engine.data.labels import PLENTIFUL
from prepablate_engine.data.sets import ColumnRules
from prepablate_engine.data.vectors import holds_vectors
from prepablate_engine.files.names import Names, some
from prepablate_store.errors import UserError, mention

# An identifier with more of the rows than a fold has is a placeholder, such as 0.
MAX_SUBJECT_SHARE = 0.2
TREATMENT = {
    "numbers": "numbers, standardised",
    "dates": "dates and times, as standardised numbers of days",
    "categories": "categories, an indicator for each value",
    "vectors": "vectors, each dimension standardised",
    "text": "free text, each column one set of its words, weighted by TF-IDF",
}


def table_dataset(
    name: str,
    features: Mapping[int, pl.Series | Sequence[pl.Series]],
    columns: Names,
    labelled: LabelledRows,
    rules: ColumnRules,
    *,
    typed: bool,
    find_identifiers: bool = True,
    row_names: Collection[str] = (),
) -> tuple[Dataset, pl.Series | None]:
    """A dataset for `labelled` to fill in and divide, and the rows' identifiers if they have any.

    `features` has all the rows that `labelled` was given, whole or file by file, by the column's
    place in `columns`. Without `find_identifiers`, every one of them is kept.
    """
    categorical = rules.matching(rules.inputs.categorical, columns)
    text = rules.matching(rules.inputs.text, columns)
    asked_for = rules.in_sets(columns) | categorical | text
    types: dict[int, ColumnType] = {}
    read, identifiers, empty, type_notes = [], [], [], []
    for place, given in features.items():
        training, *scored = parts = _used_parts(given, labelled)
        column_type, notes = ColumnType(training.name, "categories"), list[str]()
        if place in text:
            column_type = ColumnType(training.name, "text")
        elif place not in categorical:
            column_type, notes = learn_type(training, typed=typed)
        elif _are_whole_numbers(training):
            column_type = ColumnType(training.name, "categories", numbered=True)
        values = column_type.read(training, labelled.fault, may_be_retyped=True)
        if find_identifiers and not values.count():
            empty.append(training.name)
            continue
        if find_identifiers and place not in asked_for:
            could_name_rows = column_type.kind in ("numbers", "categories")
            if values.name in row_names or (could_name_rows and is_identifier(values)):
                identifiers.append(pl.concat(map(as_text, parts)))
                continue
            if (
                is_named_like_one(values.name)
                and column_type.kind == "numbers"
                and is_whole(values)
            ):
                column_type = ColumnType(training.name, "categories", numbered=True)
                values = column_type.read(training, labelled.fault)
        for cells in scored:
            fault = labelled.fault_from(len(values))
            values = pl.concat([values, column_type.read(cells, fault, may_be_retyped=True)])
        types[place] = column_type
        read.append(values)
        type_notes += notes
    left_out = [f"left out as an identifier: {some([each.name])}" for each in identifiers]
    if subjects := [each for each in identifiers if _names_subjects(each, labelled.training_rows)]:
        # Where visits lie within patients, the coarser column keeps both together.
        subject = min(subjects, key=lambda each: each.head(labelled.training_rows).n_unique())
        labelled.rows = labelled.rows.with_columns(subject=f"{subject.name} " + subject)
    left_out += [f"left out as empty: {some(empty)}"] if empty else []
    if not read:
        raise UserError(
            "; ".join([f"{name or 'The table'} has no column to learn from", *left_out])
        )
    groupings, set_notes = rules.groupings(columns, list(types))
    ignored = rules.matching(rules.inputs.ignore, columns)
    kinds, frame = _kind_notes(list(types.values()), read), pl.DataFrame(read)
    whole = Dataset(
        name,
        "table",
        pl.DataFrame(),
        frame,
        pl.Series(frame.columns),
        groupings,
        notes=[*kinds, *left_out, *type_notes, *_label_twins(frame, labelled), *set_notes],
        dates=[each.name for each in types.values() if each.kind == "dates"],
        column_types=list(types.values()),
        given_columns=[columns.names[place] for place in sorted(ignored | features.keys())],
        ignored_columns=[columns.names[place] for place in sorted(ignored)],
    )
    return whole, max(identifiers, key=pl.Series.n_unique, default=None)


def _used_parts(given: pl.Series | Sequence[pl.Series], labelled: LabelledRows) -> list[pl.Series]:
    """The training cells, then those of each scored file, which may have stored another type."""
    training, scored, start = [], [], 0
    for cells in [given] if isinstance(given, pl.Series) else given:
        first, last = labelled.used.searchsorted([start, start + len(cells)]).tolist()
        used = (
            cells if last - first == len(cells) else cells.gather(labelled.used[first:last] - start)
        )
        cut = max(0, labelled.training_rows - first)
        training += [used.head(cut)] if cut and len(used) else []
        scored += [used.slice(cut)] if cut < len(used) else []
        start += len(cells)
    if len({part.dtype for part in training}) > 1 and any(map(holds_vectors, training)):
        if not all(holds_vectors(part) or not part.count() for part in training):
            raise UserError(f"The column {training[0].name!r} holds vectors in only some files.")
        training = [part.cast(pl.List(pl.Float64)) for part in training]
    elif len({part.dtype for part in training}) > 1:
        numeric = all(part.dtype.is_numeric() or not part.count() for part in training)
        training = [part.cast(pl.Float64) if numeric else as_text(part) for part in training]
    return [pl.concat(training) if len(training) > 1 else training[0], *scored]


def _kind_notes(types: Sequence[ColumnType], read: Sequence[pl.Series]) -> list[str]:
    notes = []
    for kind, treatment in TREATMENT.items():
        names = [
            f"{values.name} ({values.n_unique():,})" if kind == "categories" else values.name
            for each, values in zip(types, read, strict=True)
            if each.kind == kind
        ]
        if names:
            notes.append(f"{treatment}: {some(names, 30 if len(names) <= 30 else 8)}")
    if gaps := [values.name for values in read if values.dtype.is_float() and values.has_nulls()]:
        notes.append(f"missing numbers take the training median, and an indicator: {some(gaps)}")
    if gaps := [values.name for values in read if values.dtype == pl.Array and values.has_nulls()]:
        notes.append(f"missing vectors take the training mean, and an indicator: {some(gaps)}")
    return notes


def _label_twins(frame: pl.DataFrame, labelled: LabelledRows) -> list[str]:
    """Notes on categories that are the labels under other names, as `alive` is `survived`."""
    labels = labelled.rows["label"].head(labelled.training_rows)
    if len(labels) < PLENTIFUL * (count := labels.n_unique()) or count < 2:
        return []
    return [
        f"{some([column.name])} only renames the labels; {mention('ignore')} would leave it out"
        for column in frame.head(len(labels))
        if column.dtype == pl.String and column.n_unique() == count
        if pl.DataFrame({"label": labels, "value": column}).n_unique() == count
    ]


def _names_subjects(identifiers: pl.Series, training_rows: int) -> bool:
    """Whether several training rows are about one patient, customer or the like."""
    most = identifiers.head(training_rows).drop_nulls().unique_counts().to_numpy().max(initial=0)
    return is_named_like_one(identifiers.name) and 1 < most <= MAX_SUBJECT_SHARE * training_rows


def _are_whole_numbers(cells: pl.Series) -> bool:
    """All written in one way. pandas saves 3 as `3.0` in any file in which the column has a gap."""
    if not (cells.dtype == pl.String or cells.dtype.is_numeric()):
        return False
    text = as_text(cells)
    return any(text.str.contains(rf"^-?[0-9]+{ending}$").all() for ending in ("", r"\.0"))

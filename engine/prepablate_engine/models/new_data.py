"""New tables, sparse files and feature files, read as a model's training data was."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from prepablate_engine.data.column_types import ColumnType, as_text
from prepablate_engine.data.identifiers import is_named_like_one
from prepablate_engine.data.labels import as_in_training, without_gap_marks
from prepablate_engine.data.sets import ColumnRules
from prepablate_engine.data.vectors import Vectors, read_vectors
from prepablate_engine.features.corpus_datasets import TOGETHER, feature_value
from prepablate_engine.features.embeddings.embedder import unbracketed
from prepablate_engine.features.embeddings.files import vectors_beside
from prepablate_engine.features.feature_files import read_feature_file
from prepablate_engine.files.names import Names, some
from prepablate_engine.files.opening import dataset_name
from prepablate_engine.models.model import Classifier, Model
from prepablate_engine.planning.reading import SVMLIGHT, InputKind
from prepablate_engine.readers import json_lines, new_tables, svmlight, tables
from prepablate_engine.readers.sparse import SparseFile, check_values
from prepablate_store.errors import InputError


@dataclass(frozen=True)
class Batch:
    """New instances of one dataset."""

    dataset: str
    rows: pl.DataFrame
    """Each one's `order` in its file, its `gold` labels if any, and what else is to be shown."""
    values: Any = None
    """For the dataset's classifier, if the model has one."""
    notes: tuple[str, ...] = ()


def table_batches(path: Path, model: Model) -> Iterator[Batch]:
    inputs = model.inputs
    table = new_tables.read_new_table(path, _column_types(path, model))
    if table.lines.is_empty():
        raise InputError(path, "the table has a header but no rows")
    columns = Names([column.name for column in table.columns])
    features = {each.name for own in model.classifiers.values() for each in own.column_types}
    named = {
        "identifier": next((n for n in columns.names if is_named_like_one(n)), None),
        "label": inputs.label or tables.DEFAULT_LABEL,
        "dataset": inputs.dataset_column,
        "weight": inputs.weight_column,
    }
    rows = pl.DataFrame({"line": table.lines, "label": None}).with_row_index("order")
    for use, name in named.items():
        if name and name not in features and (place := columns.find(name)) is not None:
            rows = rows.with_columns(as_text(table.columns[place]).alias(use))
    if inputs.dataset_column and "dataset" not in rows:
        raise InputError(path, f"to choose a classifier, {columns.no_match(inputs.dataset_column)}")
    for name, part in _by_dataset(path, rows, model):
        if (classifier := model.classifiers.get(name)) is None:
            yield Batch(name, _with_gold(part, None))
            continue
        places = None if len(part) == len(rows) else part["order"]
        values = new_tables.typed_columns(table, classifier.column_types, places)
        notes = tuple(classifier.unseen_categories(values))
        yield Batch(name, _with_gold(part, classifier), values, notes)


def sparse_batches(path: Path, kind: InputKind, model: Model) -> Iterator[Batch]:
    rules = ColumnRules(model.inputs)
    if kind is SVMLIGHT:
        file = svmlight.read_file(path, rules)
    else:
        file = json_lines.read_file(path, rules, needs_labels=False)
    check_values(path, file.entries)
    name = pl.concat_str("column", "category", separator="=", ignore_nulls=True)
    entries = file.entries.select("line", "value", name=name)
    for dataset, part in _by_dataset(path, file.rows.with_row_index("order"), model):
        classifier, values = model.classifiers.get(dataset), None
        if classifier:
            own = entries.join(part.select("line").with_row_index("row"), "line")
            values = classifier.matrix(own, len(part), _own_vectors(path, file, part, classifier))
        yield Batch(dataset, _with_gold(part, classifier), values)


def _own_vectors(
    path: Path, file: SparseFile, rows: pl.DataFrame, classifier: Classifier
) -> dict[str, Vectors]:
    def fault(row: int, cause: str) -> InputError:
        return InputError(path, cause, rows["line"][row])

    for rule in classifier.vector_rules:
        if rule.column not in file.vectors:
            raise InputError(
                path, f"the model needs the vector {rule.column!r}, and no line has it"
            )
    return {
        rule.column: read_vectors(
            file.vectors[rule.column].gather(rows["order"]).alias(rule.column),
            len(rule.means),
            fault,
        )
        for rule in classifier.vector_rules
    }


def feature_batches(path: Path, model: Model) -> Iterator[Batch]:
    rows = read_feature_file(path).with_row_index("order")
    name = _named_by_file(path, model) or dataset_name(path)
    yield feature_batch(name, rows, model, path)


def feature_batch(
    dataset: str, rows: pl.DataFrame, model: Model, file: Path | None = None
) -> Batch:
    """`rows` has a list of `features` for each instance, and its senses in `label`."""
    about = rows.with_columns(gold=pl.col("label").str.extract_all(r"\S+"))
    about = about.drop("features", "label", "group", "file", strict=False)
    if (classifier := model.classifiers.get(dataset)) is None:
        return Batch(dataset, about)
    entries = rows.select(name="features").with_row_index("row").explode("name")
    if dataset == TOGETHER:
        entries = entries.with_columns(value=feature_value(pl.col("name")))
    vectors = {
        rule.column: _embeddings(dataset, rows, model, file, len(rule.means))
        for rule in classifier.vector_rules
    }
    return Batch(dataset, about, classifier.matrix(entries, len(rows), vectors))


def _embeddings(
    dataset: str, rows: pl.DataFrame, model: Model, file: Path | None, length: int
) -> Vectors:
    """Those beside a feature file, if they are of the right kind. Otherwise they are computed."""
    stored = vectors_beside([file], rows) if file else None
    if stored and (stored.origin, stored.vectors.shape[1]) == (model.vector_origin, length):
        return stored.vectors
    if any(sentences := unbracketed(rows["sentence"].to_list(), dataset)):
        return model.embedder.vectors([sentences])[0]
    if file:
        raise InputError(file, "the model needs its sentences, which `extract` writes beside it")
    return np.full((len(rows), length), np.nan)


def _named_by_file(path: Path, model: Model) -> str | None:
    """As in a study, a lone dataset takes a file of any name."""
    names = list(model.classifiers)
    place = 0 if len(names) == 1 else Names(names).find(dataset_name(path))
    return None if place is None else names[place]


def _column_types(path: Path, model: Model) -> list[ColumnType]:
    """The classifiers that the file's rows may be for came from one table, so any one will do."""
    if not model.inputs.dataset_column:
        return model.classifiers[_required_name(path, model)].column_types
    prefix = _prefix(path, model)
    first = next(name for name in model.classifiers if name.startswith(prefix))
    return model.classifiers[first].column_types


def _required_name(path: Path, model: Model) -> str:
    if (name := _named_by_file(path, model)) is None:
        names = some(list(model.classifiers))
        raise InputError(path, f"the model has a classifier for each of {names}; name it after one")
    return name


def _prefix(path: Path, model: Model) -> str:
    """Where several files were each split by a column, a dataset's name starts with its file's."""
    prefix = f"{dataset_name(path)}-"
    return prefix if any(name.startswith(prefix) for name in model.classifiers) else ""


def _by_dataset(path: Path, rows: pl.DataFrame, model: Model) -> list[tuple[str, pl.DataFrame]]:
    if "dataset" not in rows:
        return [(_required_name(path, model), rows)]
    parts = rows.partition_by("dataset", as_dict=True, include_key=False)
    prefix = _prefix(path, model)
    return [(prefix + (name or ""), part) for (name,), part in parts.items()]


def _with_gold(rows: pl.DataFrame, classifier: Classifier | None) -> pl.DataFrame:
    """`label` becomes `gold`, spelled as in training."""
    labels = rows["label"].cast(pl.String)
    if not labels.count():
        return rows.drop("label")
    if classifier and not classifier.is_regression:
        known = pl.Series(classifier.labels)
        both, _ = without_gap_marks(pl.concat([known, labels]), len(known))
        spelled = as_in_training(both, len(known), typed=False)[0].slice(len(known))
        labels = labels.zip_with(labels.is_in(classifier.labels).fill_null(False), spelled)
    return rows.drop("label").with_columns(
        gold=labels.reshape((-1, 1)).arr.to_list().list.drop_nulls()
    )

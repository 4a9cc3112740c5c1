"""From sparse files to datasets. Their values, but for vectors, are used as they are."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from prepablate_engine.arrays import Indices
from prepablate_engine.data.column_types import LARGEST
from prepablate_engine.data.dataset import Dataset, Grouping
from prepablate_engine.data.labelled_rows import LabelledRows
from prepablate_engine.data.sets import ColumnRules
from prepablate_engine.data.values import Values
from prepablate_engine.data.vectors import WithVectors, read_vectors, usual_length
from prepablate_engine.files.names import Names, some
from prepablate_engine.files.opening import read_lines
from prepablate_engine.machine import require_memory
from prepablate_engine.readers.pairing import Files, sources
from prepablate_engine.settings import Inputs
from prepablate_store.errors import InputError

# At the peak of reading, as measured on files with millions of entries.
BYTES_AN_ENTRY = 300
BLOCK_ENTRIES = 250_000


@dataclass(frozen=True)
class SparseFile:
    rows: pl.DataFrame
    """`line`, `identifier` and `label`, and perhaps `group` and `dataset`."""
    entries: pl.DataFrame
    """`line`, `column`, `category` and `value`. With a category, an entry is its indicator."""
    vectors: Mapping[str, pl.Series] = field(default_factory=dict)
    """By column, a list of numbers or null for each of `rows`. Such a column has entries too."""
    identifier: str = ""
    """The column that seems to name the rows. It has entries too, since only training rows may
    decide that it is no feature: in a few new rows, any column's values may all differ."""


def sparse_lines(path: Path) -> list[str]:
    """Those of a file with a colon in each entry, unless the entries would not fit in memory."""
    lines = read_lines(path)
    require_memory(BYTES_AN_ENTRY * sum(line.count(":") for line in lines), f"Reading {path}")
    return lines


def sparse_datasets(
    files: Files,
    inputs: Inputs,
    wanted: Collection[str] | None,
    read_file: Callable[[Path, ColumnRules], SparseFile],
) -> Iterator[Dataset]:
    rules = ColumnRules(inputs)
    rules.require_own_groupings()
    for name, paths in sources(files, inputs, wanted):
        rows, entries, vectors, count, identifier = [], [], [], 0, ""
        for role, path in paths:
            file = read_file(path, rules)
            check_values(path, file.entries)
            if role == "train":
                identifier = identifier or file.identifier
            rows.append(file.rows.with_columns(file=pl.lit(str(path)), role=pl.lit(role)))
            row = file.rows["line"].search_sorted(file.entries["line"]) + count
            entries.append(file.entries.with_columns(row=row))
            vectors.append(pl.DataFrame({"": file.rows["line"], **file.vectors}))
            count += len(file.rows)
        joined = pl.concat(rows, how="diagonal")
        if "weight" in joined:
            # In a sparse file, a row states its weight only where that is not 1.
            joined = joined.with_columns(pl.col("weight").fill_null("1"))
        labelled = LabelledRows(joined, inputs.drop_labels, typed=True, task=inputs.task)
        lists = pl.concat(vectors, how="diagonal").drop("")
        whole = _whole(name, pl.concat(entries), count, rules, lists.columns, identifier)
        told = [labelled.summary("the label")] * labelled.is_regression
        whole = replace(whole, values=whole.values[labelled.used], notes=[*told, *whole.notes])
        if names := [name for name in lists.columns if name in whole.columns]:
            whole = _with_vectors(whole, lists[labelled.used, names], labelled)
        yield from map(
            _seen_in_training, labelled.datasets(whole, labelled.rows["identifier"], wanted)
        )
    if wanted is None:
        rules.require_matches()


def check_values(path: Path, entries: pl.DataFrame) -> None:
    unusable = entries.filter(pl.col("value").is_nan() | (pl.col("value").abs() > LARGEST))
    for line, column, value in unusable.select("line", "column", "value").head(1).iter_rows():
        raise InputError(path, f"the feature {column!r} is {value}; leave it out or fill it", line)


def _whole(
    name: str,
    entries: pl.DataFrame,
    row_count: int,
    rules: ColumnRules,
    vectors: list[str],
    identifier: str,
) -> Dataset:
    number = pl.col("column").cast(pl.UInt64, strict=False)
    features = entries.select("column", "category").unique()
    features = features.sort(number, "column", "category", nulls_last=True)
    columns = Names(features["column"].unique(maintain_order=True).to_list())
    ignored, left_out = rules.matching(rules.inputs.ignore, columns), []
    if identifier and (place := columns.find(identifier)) is not None and place not in ignored:
        ignored.add(place)
        left_out = [f"left out as an identifier: {some([identifier])}"]
    features = features.with_columns(place=pl.col("column").rle_id())
    features = features.filter(~pl.col("place").is_in(ignored)).with_row_index("index")
    used = features["place"].unique(maintain_order=True)
    groupings, notes = rules.groupings(columns, used.to_list(), pool_others=True)
    column_of_feature = features["place"].rle_id().to_numpy()

    indices = features.select("column", "category", "index")
    entries = pl.concat(
        block.join(indices, on=["column", "category"], nulls_equal=True).select(
            "row", "index", "value"
        )
        for block in [entries.clear(), *entries.iter_slices(BLOCK_ENTRIES)]
    )
    places = tuple(entries[axis].cast(pl.Int32).to_numpy() for axis in ("row", "index"))
    values = csr_array((entries["value"].to_numpy(), places), shape=(row_count, len(features)))
    values.eliminate_zeros()
    names = pl.concat_str("column", "category", separator="=", ignore_nulls=True)
    return Dataset(
        name,
        "sparse",
        pl.DataFrame(),
        values,
        features.select(names).to_series(),
        {by: Grouping(g.sets, g.set_of_column[column_of_feature]) for by, g in groupings.items()},
        notes=[*_kind_notes(features, vectors), *left_out, *notes],
    )


def _kind_notes(features: pl.DataFrame, vectors: list[str]) -> list[str]:
    categories = features.drop_nulls("category")
    word = pl.col("category").str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    alike = categories.filter(pl.struct("column", word).is_duplicated())
    is_vector = pl.col("column").is_in(vectors)
    kinds = {
        "numbers, used as they are": features.filter(pl.col("category").is_null(), ~is_vector),
        "vectors, each dimension standardised": features.filter(is_vector),
        "categories, an indicator for each value": categories,
        "values that differ only in letter case or a full stop are kept apart": alike,
    }
    return [
        f"{kind}: {some(of_kind['column'].unique(maintain_order=True).to_list())}"
        for kind, of_kind in kinds.items()
        if len(of_kind)
    ]


def _with_vectors(whole: Dataset, lists: pl.DataFrame, labelled: LabelledRows) -> Dataset:
    """The dataset with these vectors in the place of the columns that mark them."""
    assert isinstance(whole.values, csr_array)
    plain = np.flatnonzero(~whole.columns.is_in(lists.columns).to_numpy())
    vectors = {
        each.name: read_vectors(each, usual_length(each[: labelled.training_rows]), labelled.fault)
        for each in lists
        if each[: labelled.training_rows].count()
    }
    values = WithVectors(whole.values[:, plain], whole.columns.gather(plain), vectors)
    places = [*plain, *map(whole.columns.index_of, vectors)]
    return _with_columns(whole, np.array(places), values if vectors else values.matrix)


def _seen_in_training(dataset: Dataset) -> Dataset:
    whole = dataset.values
    matrix = whole.matrix if isinstance(whole, WithVectors) else whole
    assert isinstance(matrix, csr_array)
    seen = np.unique(matrix[dataset.rows("train")].indices)
    kept = matrix[:, seen]
    kept.sort_indices()
    if not isinstance(whole, WithVectors):
        return _with_columns(dataset, seen, kept)
    values = replace(whole, matrix=kept, names=whole.names.gather(seen))
    return _with_columns(dataset, np.r_[seen, matrix.shape[1] : whole.shape[1]], values)


def _with_columns(dataset: Dataset, places: Indices, values: Values) -> Dataset:
    return replace(
        dataset,
        values=values,
        columns=dataset.columns.gather(places),
        groupings={
            name: Grouping(grouping.sets, grouping.set_of_column[places])
            for name, grouping in dataset.groupings.items()
        },
    )

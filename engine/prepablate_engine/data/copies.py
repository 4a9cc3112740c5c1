"""Rows that are copies of each other. A model that trained on one would know the other by heart.

Equal rows are not always copies: in a table of a few categories, most rows have equals by chance,
and they are as independent as any others.
"""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from prepablate_engine.arrays import Floats, Indices
from prepablate_engine.data.dataset import Dataset
from prepablate_engine.data.folds import independent_units
from prepablate_engine.data.values import comparable, row_hashes
from prepablate_store.errors import UserError

# Fewer distinct rows than this are the cells of a cross-table, whatever their columns.
_MIN_DISTINCT_ROWS = 20
# A row is unusual if chance would give it fewer equals than this.
_UNUSUAL = 0.1
# Natural text repeats a sentence now and then. More than this share was copied.
_REPEATED_SENTENCES = 0.05
# Documents share stock phrases. One with this share of its sentences from another is its copy.
_COPIED_DOCUMENT = 0.8


def group_copies(dataset: Dataset) -> Dataset:
    """Put each training row in one group with its copies, joining groups where need be."""
    rows = dataset.rows("train")
    training = dataset.instances[rows]
    units = independent_units(training)
    if dataset.kind == "features":
        original = _originals_in_corpus(training["sentence"], units)
    else:
        values = dataset.values if len(rows) == len(dataset.instances) else dataset.values[rows]
        original = _originals(comparable(values), training["labels"])
    if not (apart := int((units[original] != units).sum())):
        return dataset
    groups = dataset.instances["group"].clone().scatter(rows, _joined(training, units, original))
    note = f"rows that are copies of others, and stay in one fold with them: {apart:,}"
    instances = dataset.instances.with_columns(group=groups)
    return replace(dataset, instances=instances, notes=[*dataset.notes, note])


def _first_equal(keys: pl.Series) -> Indices:
    return independent_units(keys.to_frame("group"))


def _originals_in_corpus(sentences: pl.Series, documents: Indices) -> Indices:
    """Like `_originals`, but by sentence: with few rules, different ones have the same features."""
    first, own = _first_equal(sentences), np.arange(len(sentences))
    pairs = pl.DataFrame({"document": documents, "source": documents[first]})
    shared = pairs.select(pl.len().over("document", "source") / pl.len().over("document"))
    copied = (documents[first] != documents) & (shared.to_series().to_numpy() > _COPIED_DOCUMENT)
    return np.where(copied, first, own) if copied.sum() > _REPEATED_SENTENCES * len(own) else own


def _originals(values: csr_array | pl.DataFrame, labels: pl.Series) -> Indices:
    """For each row, the first of which it is a copy, or else itself."""
    own = np.arange(values.shape[0])
    hashes = row_hashes(values)
    if not _MIN_DISTINCT_ROWS <= hashes.n_unique() < len(own):
        return own
    first = _first_equal(hashes)
    by_chance = len(own) * np.exp(_log_probabilities(values))
    unusual = (first == own) & (by_chance < _UNUSUAL)
    repeated = unusual & (np.bincount(first, minlength=len(own)) > 1)
    label = labels.list.first()
    disputed = np.unique(first[(label != label.gather(first)).to_numpy()])
    # Columns that depend on each other make equal rows likelier than `by_chance` says. Such rows
    # give themselves away: their labels differ, or as many rows are equal in all cells but one.
    if (
        repeated.sum() <= 5 * by_chance[unusual].sum()
        or repeated.sum() < 2 * repeated[disputed].sum()
        or repeated.sum() <= 2 * _near_misses(values[np.flatnonzero(unusual)])
    ):
        return own
    return np.where(repeated[first], first, own)


def _log_probabilities(values: csr_array | pl.DataFrame) -> Floats:
    """How likely each row would be if the columns were independent. Zeros count as certain."""
    rows = values.shape[0]
    if isinstance(values, pl.DataFrame):
        total = np.zeros(rows)
        for column in values:
            alike = column.to_frame("cell").select(pl.len().over("cell")).to_series()
            total += np.log(alike.to_numpy() / rows)
        return total
    cells = pl.DataFrame({"column": values.indices, "value": values.data})
    alike = cells.select(pl.len().over("column", "value")).to_series()
    return np.bincount(values.tocoo().row, np.log(alike.to_numpy() / rows), rows).astype(float)


def _near_misses(distinct: csr_array | pl.DataFrame) -> int:
    """The most rows that would have an equal, were one column of a table left out."""
    if not isinstance(distinct, pl.DataFrame):
        return 0
    whole = np.zeros(len(distinct), dtype=np.uint64)
    for place, column in enumerate(distinct):
        whole += column.hash(place).to_numpy()
    rests = (whole - column.hash(place).to_numpy() for place, column in enumerate(distinct))
    return len(distinct) - min(pl.Series(rest).n_unique() for rest in rests)


def _joined(training: pl.DataFrame, units: Indices, original: Indices) -> pl.Series:
    """Each row's group, once the groups that share a copied row have become one."""
    from scipy.sparse.csgraph import connected_components

    links = csr_array((np.ones(len(units)), (units, units[original])), shape=(len(units),) * 2)
    joined = connected_components(links, directed=False)[1][units]
    if training["group"].count() and np.bincount(units).max() <= len(units) / 2 < (
        np.bincount(joined).max()
    ):
        row = int((units[original] != units).argmax())
        copy, first = training[[row, int(original[row])]].iter_rows(named=True)
        raise UserError(
            f"Rows are copied from group to group, which would put most of them in one fold. "
            f"Instance {copy['identifier']} of {copy['group']!r} is a copy of instance "
            f"{first['identifier']} of {first['group']!r}. Remove the copies."
        )
    copies = pl.format("copies of row {}", pl.row_index() + 1)
    name = pl.coalesce("group", pl.when(pl.len().over("joined") > 1).then(copies))
    named = training.with_columns(joined=joined).with_columns(name=name)
    return named.select(pl.col("name").first().over("joined")).to_series()

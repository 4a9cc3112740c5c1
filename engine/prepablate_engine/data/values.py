"""The three forms of a dataset's values, and what can be asked of any of them."""

from itertools import chain
from typing import TypeAlias

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from prepablate_engine.arrays import Indices
from prepablate_engine.data.encoding import Encoded, encode_frame
from prepablate_engine.data.vectors import WithVectors, with_dense_block

Values: TypeAlias = csr_array | pl.DataFrame | WithVectors
COMPUTED_DETAIL = "pretrained"
"""Among an instance's details, one that rounding can change, and so is no part of its identity."""


def encode(values: Values, train: Indices, test: Indices) -> Encoded:
    """These rows as numbers. Only the rows in `train` have a say in how."""
    if isinstance(values, pl.DataFrame):
        return encode_frame(values, train, test)
    if isinstance(values, csr_array):
        return Encoded(values[train], values[test], np.arange(values.shape[1]))
    rules = values.fit_rules(train)
    names = [rule.names for rule in rules]
    widths = np.r_[np.ones(len(values.names), dtype=np.intp), list(map(len, names))]
    return Encoded(
        values.encoded(rules, train),
        values.encoded(rules, test),
        np.repeat(np.arange(len(widths)), widths),
        [*values.names.to_list(), *chain(*names)],
    )


def dimensions(values: Values) -> int:
    """Of all the vectors in a row."""
    if isinstance(values, pl.DataFrame):
        return sum(kind.size for kind in values.dtypes if isinstance(kind, pl.Array))
    vectors = values.vectors.values() if isinstance(values, WithVectors) else ()
    return sum(each.shape[1] for each in vectors)


def comparable(values: Values) -> csr_array | pl.DataFrame:
    """For finding equal rows: the values, with one number in the place of each vector."""
    if not isinstance(values, WithVectors):
        return values
    sums = [
        (np.nan_to_num(each) * np.random.default_rng(0).random(each.shape[1])).sum(axis=1)
        for each in values.vectors.values()
    ]
    return with_dense_block(values.matrix, np.column_stack(sums))


def row_hashes(values: csr_array | pl.DataFrame) -> pl.Series:
    """Equal for equal rows of what `comparable` gives."""
    if isinstance(values, pl.DataFrame):
        return values.hash_rows()
    return pl.Series(values @ np.random.RandomState(0).rand(values.shape[1]))

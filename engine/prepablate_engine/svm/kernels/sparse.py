"""Sparse rows: hashing them to find repeats, and multiplying by one set's Gram matrix."""

from typing import NamedTuple

import numpy as np

from prepablate_engine.compiling import Array, inlined, kernel
from prepablate_engine.svm.kernels.lanes import LANES, aligned, like, load, store, total


class Rows(NamedTuple):
    """A compressed sparse matrix. Indices are unsigned, which spares numba a test for each."""

    starts: Array
    columns: Array
    values: Array


class Patterns(NamedTuple):
    """Each set's distinct rows. Patterns and their columns are numbered within their set."""

    of_instance: Array
    """(sets, instances)."""
    first_pattern: Array
    """Where each set's patterns start in `rows`."""
    first_column: Array
    """Where each set's columns start in `copies`."""
    rows: Rows
    copies: Array


class Scratch(NamedTuple):
    """Room for `multiply_set`."""

    sums: Array
    """(patterns, lanes)."""
    wanted: Array
    weights: Array
    """(columns, lanes)."""


@inlined
def _mix(index: int, value: float) -> np.uint64:
    """SplitMix64's finaliser, over an entry's place and its value."""
    bits = np.float64(value).view(np.uint64)
    z = (np.uint64(index) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) ^ bits
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return z ^ z >> np.uint64(31)


@kernel
def add_column_hashes(rows: Rows, first_row: int, hashes: Array) -> None:
    for row in range(len(rows.starts) - 1):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            hashes[rows.columns[entry]] += _mix(first_row + row, rows.values[entry])


@kernel
def add_row_hashes(rows: Rows, set_of_column: Array, hashes: Array) -> None:
    """`hashes` is (rows, sets): one for each set's part of each row."""
    for row in range(len(rows.starts) - 1):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            column = rows.columns[entry]
            hashes[row, set_of_column[column]] += _mix(column, rows.values[entry])


@inlined
def scratch_for(patterns: Patterns, dtype: np.dtype) -> Scratch:
    most_patterns = most_columns = 0
    for g in range(len(patterns.of_instance)):
        most_patterns = max(
            most_patterns, patterns.first_pattern[g + 1] - patterns.first_pattern[g]
        )
        most_columns = max(most_columns, patterns.first_column[g + 1] - patterns.first_column[g])
    return Scratch(
        aligned(most_patterns * LANES, dtype).reshape(-1, LANES),
        np.empty(most_patterns, np.bool_),
        aligned(most_columns * LANES, dtype).reshape(-1, LANES),
    )


@inlined
def clear(patterns: Patterns, g: int, scratch: Scratch, wanted: bool) -> None:
    for pattern in range(patterns.first_pattern[g + 1] - patterns.first_pattern[g]):
        store(scratch.sums, pattern, 0)
        scratch.wanted[pattern] = wanted


@kernel
def multiply_set(patterns: Patterns, g: int, sign: float, scratch: Scratch) -> None:
    """Replace the wanted sums by those of ±XXᵀ · sums, where X holds the patterns of set `g`."""
    sums, wanted, weights = scratch
    starts = patterns.rows.starts[patterns.first_pattern[g] : patterns.first_pattern[g + 1] + 1]
    copies = patterns.copies[patterns.first_column[g] : patterns.first_column[g + 1]]
    columns, values = patterns.rows.columns, patterns.rows.values
    for column in range(len(copies)):
        store(weights, column, 0)
    for pattern in range(len(starts) - 1):
        given = load(sums, pattern)
        if total(given * given) != 0:
            for entry in range(starts[pattern], starts[pattern + 1]):
                store(
                    weights, columns[entry], load(weights, columns[entry]) + given * values[entry]
                )
    for column in range(len(copies)):
        store(weights, column, load(weights, column) * copies[column])
    for pattern in range(len(starts) - 1):
        if wanted[pattern]:
            found = like(sums, 0)
            for entry in range(starts[pattern], starts[pattern + 1]):
                found += load(weights, columns[entry]) * values[entry]
            store(sums, pattern, found * sign)


@kernel
def add_sets_to_gram(
    patterns: Patterns, sets: Array, signs: Array, source: Array | None, out: Array
) -> None:
    """Write `source`, or zeros, plus or minus each set's Gram matrix to `out`."""
    scratch = scratch_for(patterns, out.dtype)
    height, instances = out.shape[1], patterns.of_instance.shape[1]
    for panel in range(len(out)):
        for i in range(panel * height, (panel + 1) * height):
            store(out, i, like(out, 0) if source is None else load(source, i))
    for index, g in enumerate(sets):
        pattern_of = patterns.of_instance[g]
        for panel in range(len(out)):
            clear(patterns, g, scratch, True)
            for lane in range(min(LANES, instances - panel * LANES)):
                scratch.sums[pattern_of[panel * LANES + lane], lane] = 1
            multiply_set(patterns, g, signs[index], scratch)
            for i in range(height):
                at = panel * height + i
                store(out, at, load(out, at) + load(scratch.sums, pattern_of[i]))

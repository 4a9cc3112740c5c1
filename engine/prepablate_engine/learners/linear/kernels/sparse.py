"""Sparse rows: hashing them to find repeats, and multiplying by one set's Gram matrix."""

from typing import NamedTuple

import numpy as np

from prepablate_engine.learners.compiling import Array, inlined, kernel, routine
from prepablate_engine.learners.linear.kernels.lanes import (
    LANES,
    AnyLanes,
    aligned,
    fill,
    like,
    load,
    store,
    total,
)
from prepablate_engine.learners.linear.rows import Rows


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
def add_column_hashes(rows: Rows, hashes: Array) -> None:
    for row in range(len(rows.starts) - 1):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            hashes[rows.columns[entry]] += _mix(row, rows.values[entry])


@inlined
def dot(rows: Rows, row: int, weights: Array) -> AnyLanes:
    """Four entries at a time, so that no addition waits for the one before."""
    columns, values = rows.columns, rows.values
    entry, end = np.int64(rows.starts[row]), np.int64(rows.starts[row + 1])
    first = second = third = fourth = like(weights, 0)
    while entry + 4 <= end:
        first += load(weights, columns[np.uint64(entry)]) * values[np.uint64(entry)]
        second += load(weights, columns[np.uint64(entry + 1)]) * values[np.uint64(entry + 1)]
        third += load(weights, columns[np.uint64(entry + 2)]) * values[np.uint64(entry + 2)]
        fourth += load(weights, columns[np.uint64(entry + 3)]) * values[np.uint64(entry + 3)]
        entry += 4
    for rest in range(np.uint64(entry), np.uint64(end)):
        first += load(weights, columns[rest]) * values[rest]
    return (first + second) + (third + fourth)


@routine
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


@routine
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
            row = patterns.first_pattern[g] + pattern
            store(sums, pattern, dot(patterns.rows, row, weights) * sign)


@kernel
def add_sets_to_gram(
    patterns: Patterns, sets: Array, signs: Array, source: Array, out: Array
) -> None:
    """Write `source` plus or minus each set's Gram matrix to `out`. An empty source is zero."""
    scratch = scratch_for(patterns, out.dtype)
    height, instances = out.shape[1], patterns.of_instance.shape[1]
    for index, g in enumerate(sets):
        pattern_of = patterns.of_instance[g]
        clear(patterns, g, scratch, False)
        for i in range(height):
            scratch.wanted[pattern_of[i]] = True
        for panel in range(len(out)):
            fill(scratch.sums[: patterns.first_pattern[g + 1] - patterns.first_pattern[g]], 0.0)
            for lane in range(min(LANES, instances - panel * LANES)):
                scratch.sums[pattern_of[panel * LANES + lane], lane] = 1
            multiply_set(patterns, g, signs[index], scratch)
            for i in range(height):
                at = panel * height + i
                before = load(source, at) if len(source) else like(out, 0)
                store(out, at, before + load(scratch.sums, pattern_of[i]))
        source = out

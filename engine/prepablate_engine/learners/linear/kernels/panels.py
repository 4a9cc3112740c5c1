"""Dense matrices stored as panels of 16 columns: `matrix[p, i, j]` is entry (i, 16p + j).

BLAS would copy its operands into such a layout on every call. Here they are kept in it, so a
product with a few dozen vectors, on any choice of rows, runs at the CPU's full rate.
"""

import numpy as np

from prepablate_engine.learners.compiling import Array, inlined, routine
from prepablate_engine.learners.linear.kernels.lanes import (
    LANES,
    aligned,
    fill,
    gather,
    like,
    load,
    padded,
    prefetch,
    store,
)

TILE = 4
"""Vectors that are multiplied at a time. Their sums stay in registers."""
_DOWN_A_COLUMN = LANES * np.arange(LANES, dtype=np.uint64)


@inlined
def as_panels(flat: Array, start: int, size: int) -> Array:
    """The square matrix that begins at `start`."""
    return flat[start : start + size * size].reshape(size // LANES, size, LANES)


@routine
def select(matrix: Array, index: Array, out: Array, panel_stride: int, row_stride: int) -> None:
    """Copy the rows and columns `index` to the square `out`, and pad them with zeros.

    The strides count lanes, so `out` may be in panels or in plain rows.
    """
    size = padded(len(index))
    columns, is_real = np.empty(LANES, np.uint64), np.empty(LANES, out.dtype)
    for panel in range(size // LANES):
        for j in range(LANES):
            column = index[min(panel * LANES + j, len(index) - 1)]
            columns[j] = column // LANES * matrix.shape[1] * LANES + column % LANES
            is_real[j] = panel * LANES + j < len(index)
        for i in range(panel * LANES, len(index)):
            entries = gather(matrix, index[i] * LANES, columns) * load(is_real, 0)
            store(out, panel * panel_stride + i * row_stride, entries)
        for i in range(len(index), size):
            store(out, panel * panel_stride + i * row_stride, 0)
    _mirror(out, size // LANES, panel_stride, row_stride)


@routine
def _mirror(matrix: Array, panels: int, panel_stride: int, row_stride: int) -> None:
    """Copy the lower triangle to the upper."""
    down_a_column = np.empty(LANES, np.uint64)
    for i in range(LANES):
        down_a_column[i] = i * row_stride * LANES
    for panel in range(panels):
        for other in range(panel):
            source = (other * panel_stride + panel * LANES * row_stride) * LANES
            for i in range(LANES):
                at = panel * panel_stride + (other * LANES + i) * row_stride
                store(matrix, at, gather(matrix, source + i, down_a_column))


@routine
def add_rows(matrix: Array, rows: Array, factors: Array, out: Array) -> None:
    """Add Σₖ factors[k] · matrix[rows[k]] to `out`."""
    for panel in range(len(matrix)):
        top = panel * matrix.shape[1]
        even, odd = load(out, panel), like(out, 0)
        for k in range(len(rows)):
            prefetch(matrix, top + matrix.shape[1] + rows[k])
            even, odd = odd, even + like(out, load(matrix, top + rows[k])) * factors[k]
        store(out, panel, even + odd)


@routine
def multiply(
    matrix: Array, rows: Array, vectors: Array, chosen: Array, first: int, out: Array, at: int
) -> None:
    """For each chosen c, write Σₖ vectors[c, first + k] · matrix[rows[k]] to `out[c]`.

    The result starts at the `at`-th lanes of `out[c]`.
    """
    stride, last = out.shape[1] // LANES, len(chosen) - 1
    for panel in range(len(matrix)):
        top = panel * matrix.shape[1]
        for tile in range(0, len(chosen), TILE):
            # A short tile repeats its last vector.
            c0, c1 = np.uint64(chosen[tile]), np.uint64(chosen[min(tile + 1, last)])
            c2, c3 = np.uint64(chosen[min(tile + 2, last)]), np.uint64(chosen[min(tile + 3, last)])
            sum0 = sum1 = sum2 = sum3 = like(out, 0)
            for k in range(len(rows)):
                row, column = like(out, load(matrix, top + rows[k])), np.uint64(first + k)
                prefetch(matrix, top + matrix.shape[1] + rows[k])
                sum0 += row * vectors[c0, column]
                sum1 += row * vectors[c1, column]
                sum2 += row * vectors[c2, column]
                sum3 += row * vectors[c3, column]
            store(out, np.int64(c0) * stride + at + panel, sum0)
            store(out, np.int64(c1) * stride + at + panel, sum1)
            store(out, np.int64(c2) * stride + at + panel, sum2)
            store(out, np.int64(c3) * stride + at + panel, sum3)


@routine
def sweep(matrix: Array, pivots: int) -> None:
    """Turn the symmetric [[A, B], [Bᵀ, D]] into [[-A⁻¹, A⁻¹B], [BᵀA⁻¹, D - BᵀA⁻¹B]], in place.

    A has `pivots` rows. They are swept a panel at a time, on the lower triangle.
    """
    size = matrix.shape[1]
    if size == LANES:
        _sweep_block(matrix[0], pivots)
        return
    scratch = aligned((3 * size + LANES) * LANES, matrix.dtype).reshape(-1, LANES)
    tall, wide, scaled = scratch[:size], scratch[size : 2 * size], scratch[2 * size : 3 * size]
    block = scratch[3 * size :]
    for pivot_panel in range(padded(pivots) // LANES):
        count = min(LANES, pivots - pivot_panel * LANES)
        _take_out_pivots(matrix, pivot_panel, count, block, tall, wide)
        _sweep_block(block, count)
        fill(scaled, 0.0)
        _add_product(tall, 0, block, 0, count, scaled, 0)
        for panel in range(len(matrix)):
            _add_product(scaled, panel * LANES, wide, panel * LANES, count, matrix, panel * size)
    _mirror(matrix, len(matrix), size, 1)


@routine
def _take_out_pivots(
    matrix: Array, pivot_panel: int, count: int, block: Array, tall: Array, wide: Array
) -> None:
    """Move the pivots' columns to `tall` and their rows to `wide`, with -I where they cross.

    Then one update, matrix - tall · block⁻¹ · wide, is right for every entry.
    """
    size, first = matrix.shape[1], pivot_panel * LANES
    for k in range(LANES):
        store(block, k, load(matrix, pivot_panel * size + first + k))
    for k in range(count):
        for j in range(count):
            matrix[pivot_panel, first + k, j] = -1 if j == k else 0
    for panel in range(pivot_panel):
        for k in range(count):
            store(wide, panel * LANES + k, load(matrix, panel * size + first + k))
            store(matrix, panel * size + first + k, 0)
        _transpose(wide, panel * LANES, tall, panel * LANES)
    for i in range(first, size):
        store(tall, i, load(matrix, pivot_panel * size + i))
        for k in range(count):
            matrix[pivot_panel, i, k] = 0
    for k in range(count):
        store(matrix, pivot_panel * size + first + k, 0)
    for panel in range(pivot_panel, len(matrix)):
        _transpose(tall, panel * LANES, wide, panel * LANES)


@routine
def _sweep_block(block: Array, pivots: int) -> None:
    for k in range(pivots):
        reciprocal = 1 / block[k, k]
        block[k, k] = -1
        row = load(block, k) * reciprocal
        store(block, k, 0)
        block[k, k] = -1
        for i in range(LANES):
            factor, block[i, k] = block[i, k], 0
            store(block, i, load(block, i) - row * factor)


@inlined
def _add_product(
    left: Array, first_row: int, right: Array, right_at: int, depth: int, out: Array, at: int
) -> None:
    for tile in range(first_row // TILE, len(left) // TILE):
        i, to = np.uint64(tile * TILE), at + tile * TILE
        sum0, sum1, sum2, sum3 = (
            load(out, to),
            load(out, to + 1),
            load(out, to + 2),
            load(out, to + 3),
        )
        for k in range(depth):
            row = load(right, right_at + k)
            sum0 += row * left[i, k]
            sum1 += row * left[i + np.uint64(1), k]
            sum2 += row * left[i + np.uint64(2), k]
            sum3 += row * left[i + np.uint64(3), k]
        store(out, to, sum0)
        store(out, to + 1, sum1)
        store(out, to + 2, sum2)
        store(out, to + 3, sum3)


@inlined
def _transpose(source: Array, source_at: int, target: Array, target_at: int) -> None:
    """Of the 16 by 16 entries that start at those lanes."""
    for i in range(LANES):
        store(target, target_at + i, gather(source, source_at * LANES + i, _DOWN_A_COLUMN))

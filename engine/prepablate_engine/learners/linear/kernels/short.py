"""For data with few rows: each set's Gram matrix, and the dual system solved directly."""

import numpy as np

from prepablate_engine.learners.compiling import Array, kernel, routine
from prepablate_engine.learners.linear.rows import Rows

MAX_STEPS = 30


@kernel
def add_columns_to_grams(columns: Rows, set_of_column: Array, grams: Array) -> None:
    """`grams` is (sets, training rows, all rows). Each column's entries are in order of row."""
    rows, values = columns.columns, columns.values
    for column in range(len(set_of_column)):
        gram = grams[set_of_column[column]]
        start, end = columns.starts[column], columns.starts[column + 1]
        for entry in range(start, end):
            if rows[entry] >= len(gram):
                break
            for other in range(start, end):
                gram[rows[entry], rows[other]] += values[entry] * values[other]


@kernel
def solve_duals(
    grams: Array, signs: Array, ridges: Array, supports: Array, values: Array, squares: Array
) -> None:
    """Fill in `values` on all rows and the squared residuals, for each fit and label.

    Each step solves for a guessed support, and takes the rows that then have slack as the next
    guess. `supports` has a first guess for each label. A fit that does not settle gets infinity.
    """
    training = signs.shape[1]
    rows, duals = np.empty(training, np.uint64), np.empty(training)
    factor = np.empty((training, training))
    for fit in range(len(grams)):
        for label in range(len(signs)):
            y, on, own = signs[label], supports[label], values[fit, label]
            squares[fit, label] = np.inf
            for _ in range(MAX_STEPS):
                count = 0
                for i in range(training):
                    rows[count], duals[count] = i, y[i]
                    count += on[i]
                _solve_on(grams[fit], ridges[label], rows[:count], factor, duals)
                for i in range(len(own)):
                    own[i] = 0
                for a in range(count):
                    row, dual = grams[fit, rows[a]], duals[a]
                    for i in range(len(own)):
                        own[i] += dual * row[i]
                residual, moves, a = 0.0, 0, 0
                for i in range(training):
                    is_on = y[i] * own[i] < 1
                    if on[i]:
                        residual += (y[i] - own[i] - ridges[label, i] * duals[a]) ** 2
                        is_on, a = y[i] * duals[a] >= 0, a + 1
                    moves, on[i] = moves + (is_on != on[i]), is_on
                if not moves:
                    squares[fit, label] = residual
                    break


@routine
def _solve_on(gram: Array, ridges: Array, rows: Array, factor: Array, right: Array) -> None:
    """Solve (K + Λ)β = `right` on these rows in place, as UᵀU by Cholesky's method."""
    count = len(rows)
    for a in range(count):
        row, source = factor[a, a:count], gram[rows[a]]
        for b in range(len(row)):
            row[b] = source[rows[a + b]]
        row[0] += ridges[rows[a]]
        for k in range(a):
            above = factor[k, a:count]
            share = above[0]
            right[a] -= share * right[k]
            for b in range(len(row)):
                row[b] -= share * above[b]
        scale = 1 / np.sqrt(row[0])
        right[a] *= scale
        for b in range(len(row)):
            row[b] *= scale
    for a in range(count - 1, -1, -1):
        row, later, rest = factor[a, a + 1 : count], right[a + 1 : count], right[a]
        for b in range(len(row)):
            rest -= row[b] * later[b]
        right[a] = rest / factor[a, a]

"""The voted perceptron's compiled loops.

The three trainers make the same mistakes, and differ in how they hold the current perceptron.
Each visits instance `step % len(signs)` for `steps` steps, and returns the steps of at most `most`
mistakes, followed by the step at which it ended.
"""

import numpy as np

from prepablate_engine.arrays import Floats, Indices
from prepablate_engine.learners.compiling import kernel
from prepablate_engine.learners.linear.rows import Rows


@kernel
def train_linear(rows: Rows, features: int, signs: Floats, steps: int, most: int) -> Indices:
    """Degree 1: a weight for each feature."""
    starts, indices, values = rows
    weights, bias = np.zeros(features), 0.0
    mistakes, made = np.full(most + 1, steps), 0
    for step in range(steps):
        row = step % len(signs)
        score = bias
        for at in range(starts[row], starts[row + 1]):
            score += weights[indices[at]] * values[at]
        if signs[row] * score <= 0:
            mistakes[made] = step
            if made == most:
                break
            made += 1
            bias += signs[row]
            for at in range(starts[row], starts[row + 1]):
                weights[indices[at]] += signs[row] * values[at]
    return mistakes[: made + 1]


@kernel
def train_quadratic(rows: Rows, features: int, signs: Floats, steps: int, most: int) -> Indices:
    """Degree 2: (x·y + 1)² = 1 + 2 Σ xᵢyᵢ + Σ xᵢxⱼyᵢyⱼ, so a weight for each pair as well."""
    starts, indices, values = rows
    pairs, singles, bias = np.zeros((features, features)), np.zeros(features), 0.0
    mistakes, made = np.full(most + 1, steps), 0
    for step in range(steps):
        row = step % len(signs)
        start, end = starts[row], starts[row + 1]
        score = bias
        for at in range(start, end):
            partial = singles[indices[at]]
            for other in range(at, end):
                partial += pairs[indices[at], indices[other]] * values[other]
            score += partial * values[at]
        if signs[row] * score <= 0:
            mistakes[made] = step
            if made == most:
                break
            made += 1
            bias += signs[row]
            for at in range(start, end):
                change = signs[row] * values[at]
                singles[indices[at]] += 2 * change
                for other in range(at, end):
                    both_ways = 1 if other == at else 2
                    pairs[indices[at], indices[other]] += both_ways * change * values[other]
    return mistakes[: made + 1]


@kernel
def train_dual(
    rows: Rows,
    columns: Rows,
    degree: int,
    cache: Floats,
    slots: Indices,
    signs: Floats,
    steps: int,
    most: int,
) -> Indices:
    """Any degree: every instance's score, to which each mistake adds its row of the kernel.

    `slots` says where in `cache` an instance's row is, or is -1. The last slot is scratch space.
    """
    scores, cached = np.zeros(len(signs)), slots.max() + 1
    mistakes, made = np.full(most + 1, steps), 0
    for step in range(steps):
        row = step % len(signs)
        if signs[row] * scores[row] <= 0:
            mistakes[made] = step
            if made == most:
                break
            made += 1
            products = cache[slots[row] if slots[row] >= 0 else cached]
            if slots[row] < 0:
                _kernel_row(rows, row, columns, degree, products)
                if cached < len(cache) - 1:
                    slots[row] = cached
                    cached += 1
            sign = signs[row]
            for other in range(len(scores)):
                scores[other] += sign * products[other]
    return mistakes[: made + 1]


@kernel
def _kernel_row(rows: Rows, row: int, columns: Rows, degree: int, out: Floats) -> None:
    """The kernel between one of `rows` and every instance of the transposed matrix `columns`."""
    starts, instances, values = columns
    out[:] = 1.0
    for at in range(rows.starts[row], rows.starts[row + 1]):
        feature, value = rows.columns[at], rows.values[at]
        for entry in range(starts[feature], starts[feature + 1]):
            out[instances[entry]] += value * values[entry]
    if degree > 1:
        base = out.copy()
        for _ in range(degree - 1):
            for instance in range(len(out)):
                out[instance] *= base[instance]


@kernel
def kernel_table(rows: Rows, columns: Rows, instances: int, degree: int) -> Floats:
    table = np.empty((len(rows.starts) - 1, instances))
    for row in range(len(table)):
        _kernel_row(rows, row, columns, degree, table[row])
    return table


@kernel
def vote(table: Floats, mistakes: Indices, signs: Floats, weights: Floats) -> Floats:
    """For each column of a `kernel_table`, the weighted sum of every perceptron's sign."""
    scores, votes = np.zeros(table.shape[1]), np.zeros(table.shape[1])
    for perceptron in range(len(mistakes)):
        products, sign, weight = table[mistakes[perceptron]], signs[perceptron], weights[perceptron]
        for instance in range(len(scores)):
            score = scores[instance] + sign * products[instance]
            scores[instance] = score
            votes[instance] += (weight if score > 0 else 0.0) - (weight if score < 0 else 0.0)
    return votes

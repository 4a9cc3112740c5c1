"""What a run will cost, for planning. Imports nothing heavier than numpy."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def label_costs(label_counts: ArrayLike) -> NDArray[np.float64]:
    """The relative cost of each one-vs-rest problem, from the training instances of each label."""
    counts = np.asarray(label_counts, dtype=np.float64)
    minority = np.minimum(counts, counts.sum() - counts)
    return np.maximum(minority, 1) ** 0.7


def memory_needed(
    n_train: int, n_test: int, n_columns: int, nonzeros: int, n_sets: int, n_labels: int
) -> int:
    """A rough upper estimate of one worker's peak memory, in bytes."""
    rows = n_train + n_test
    return (200 << 20) + 40 * nonzeros + 8 * rows * (3 * n_sets * n_labels + 2 * min(rows, 6000))

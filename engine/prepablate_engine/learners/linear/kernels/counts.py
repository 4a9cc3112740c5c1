"""The Gram matrix of binary features, as counts of the columns that two rows share."""

import numpy as np

from prepablate_engine.learners.compiling import Array, kernel
from prepablate_engine.learners.linear.kernels.lanes import LANES, load, store
from prepablate_engine.learners.linear.rows import Rows


@kernel
def add_shared_counts(rows: Rows, columns: Rows, sign: float, panels: Array) -> None:
    """Add ±XXᵀ, given X both ways. A column costs the square of its entries."""
    height = panels.shape[1]
    counts = np.empty(len(panels) * LANES, np.float32)
    for i in range(height):
        counts[:] = 0
        for column in rows.columns[rows.starts[i] : rows.starts[i + 1]]:
            for entry in range(columns.starts[column], columns.starts[column + 1]):
                counts[columns.columns[entry]] += np.float32(sign)
        for panel in range(len(panels)):
            at = panel * height + i
            store(panels, at, load(panels, at) + load(counts, panel))

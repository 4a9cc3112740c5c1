"""The Gram matrix of one subset, which follows a run by adding and subtracting sets."""

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Masks, Matrix
from prepablate_engine.learners.linear.blocks import add_block_to_gram
from prepablate_engine.learners.linear.columns import MergedColumns
from prepablate_engine.learners.linear.kernels.lanes import LANES, aligned, padded
from prepablate_engine.learners.linear.kernels.sparse import add_sets_to_gram

# Subtracting real numbers leaves their rounding errors behind, so the matrix is built afresh once
# it has shrunk to this share of its largest size.
LEAST_SHARE_OF_PEAK = 1e-2


class Gram:
    """Inner products of the training rows with all rows, in panels."""

    def __init__(self, columns: MergedColumns) -> None:
        self.patterns = patterns = columns.patterns()
        rows = patterns.rows._replace(values=np.asarray(patterns.rows.values, np.float32))
        self.rough_patterns = patterns._replace(
            rows=rows, copies=patterns.copies.astype(np.float32)
        )
        """The patterns in single precision."""
        self._columns = columns
        self.subset = np.zeros(len(columns.entries), dtype=bool)
        self._peak = 0.0
        self._panels = self._allocate()
        self._panels[:] = 0
        entries = np.diff(self.patterns.rows.starts[self.patterns.first_pattern])
        self._effort = entries + (2 + columns.block_widths // 4) * columns.instances

    def move_to(self, subset: Masks) -> NDArray[np.floating]:
        if (subset != self.subset).any():
            norm = float(self._columns.norms @ subset)
            self._peak = max(self._peak, norm) if self._write(subset, self._panels) else norm
            self.subset = subset.copy()
        return self._panels

    def visit(self, subset: Masks) -> NDArray[np.floating]:
        """The matrix of `subset`, leaving the kept one as it is."""
        if (subset == self.subset).all():
            return self._panels
        panels = self._allocate()
        self._write(subset, panels)
        return panels

    def _write(self, subset: Masks, out: NDArray[np.floating]) -> bool:
        """Write the matrix of `subset`, and say whether it was derived from the kept one."""
        changed = subset != self.subset
        is_accurate = (
            out.dtype == np.float32
            or self._columns.norms @ subset >= LEAST_SHARE_OF_PEAK * self._peak
        )
        builds_on = is_accurate and self._effort @ changed < self._effort @ subset
        sets = np.flatnonzero(changed if builds_on else subset)
        signs = np.where(subset[sets], 1.0, -1.0)
        if len(sets):
            add_sets_to_gram(
                self.patterns, sets, signs, self._panels if builds_on else out[:0], out
            )
        else:
            out[:] = 0
        for g in sets[self._columns.block_widths[sets] > 0].tolist():
            add_block_to_gram(self._columns.blocks[g], subset[g], out)
        return bool(builds_on)

    def _allocate(self) -> NDArray[np.floating]:
        shape = padded(self._columns.instances) // LANES, self._columns.training, LANES
        return aligned(np.prod(shape), self._columns.dtype).reshape(shape)


def gram_of(rows: Matrix) -> NDArray[np.floating]:
    """The inner products of `rows` with each other, in panels."""
    one_set = np.zeros(rows.shape[1], dtype=np.intp)
    return Gram(MergedColumns(rows, rows[:0], one_set, 1)).move_to(np.ones(1, dtype=bool))

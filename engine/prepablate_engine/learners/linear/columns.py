"""Sparse data with its repeats taken out: equal columns, and equal rows within a set."""

import numpy as np
from scipy import sparse

from prepablate_engine.arrays import Floats, Indices, Masks, Matrix
from prepablate_engine.learners.linear.blocks import dense_blocks
from prepablate_engine.learners.linear.kernels.sparse import Patterns, add_column_hashes
from prepablate_engine.learners.linear.rows import Rows

# Single precision holds every whole number up to here.
EXACT_IN_SINGLE = 1 << 24


class MergedColumns:
    """The training rows over the test rows, with each set's distinct columns side by side.

    A set's dense block is not among those columns, nor in its patterns.
    """

    def __init__(self, train: Matrix, test: Matrix, set_of_column: Indices, sets: int) -> None:
        self.blocks, left = dense_blocks(train, test, set_of_column)
        if self.blocks:
            train, test, set_of_column = train[:, left], test[:, left], set_of_column[left]
        rows = sparse.vstack([sparse.csr_array(train), sparse.csr_array(test)], format="csr")
        self.training, self.instances = train.shape[0], rows.shape[0]
        is_whole = rows.dtype.kind != "f" or (rows.data == rows.data.round()).all()
        largest = float(abs(rows.data).max(initial=0))
        is_small = (
            largest < EXACT_IN_SINGLE and largest**2 * np.diff(rows.indptr).max() < EXACT_IN_SINGLE
        )
        self.dtype = np.float32 if is_whole and is_small and not self.blocks else np.float64
        """Single precision if that holds the Gram matrix exactly, and otherwise double."""
        rows.data = rows.data.astype(self.dtype, copy=False)

        hashes = set_of_column.astype(np.uint64)
        add_column_hashes(Rows.of(rows), hashes)
        trained = np.zeros(len(hashes), dtype=bool)
        trained[rows.indices[: rows.indptr[self.training]]] = True
        candidates = np.flatnonzero(trained)
        _, first, copies = np.unique(hashes[candidates], return_index=True, return_counts=True)
        order = np.lexsort((first, set_of_column[candidates[first]]))
        kept = candidates[first[order]]
        self.copies = copies[order].astype(self.dtype)
        self.set_of_column = set_of_column[kept].astype(np.intp)
        self.first_column = np.searchsorted(self.set_of_column, np.arange(sets + 1))
        self._columns = rows[:, kept].tocsc()
        self.block_widths = np.zeros(sets, dtype=np.intp)
        self.block_widths[list(self.blocks)] = [block.shape[1] for block in self.blocks.values()]
        self.entries = np.diff(self._columns.indptr[self.first_column])
        """The number of entries in each set, outside its block."""
        squares = np.add.reduceat(self._columns.data**2, self._columns.indptr[:-1], dtype=float)
        self.norms: Floats = (
            np.bincount(self.set_of_column, squares * self.copies, sets) / self.instances
        )
        """Each set's mean squared norm of a row."""
        for g, block in self.blocks.items():
            self.norms[g] += np.vdot(block, block) / self.instances
        self.is_shared = np.diff(self._columns.indptr) > 1
        """A column with one entry adds only to the Gram matrix's diagonal."""
        lone = np.flatnonzero(~self.is_shared)
        places = self._columns.indices[self._columns.indptr[lone]], self.set_of_column[lone]
        self.diagonals = sparse.csr_array(
            ((squares * self.copies)[lone], places), shape=(self.training, sets)
        )
        """(training rows, sets): what the columns with one entry add to that diagonal."""
        self.lone_norms: Floats = self.diagonals.sum(axis=0) / self.training

    def design(
        self, subset: Masks, *, shared_only: bool = False
    ) -> tuple[sparse.csr_array, Indices]:
        """Rows with the same inner products as the subset's own, and their columns' sets."""
        used = np.flatnonzero(subset[self.set_of_column] & (self.is_shared | (not shared_only)))
        rows = self._columns[:, used].tocsr()
        rows.data = rows.data * np.sqrt(self.copies[used], dtype=float)[rows.indices]
        if not (with_block := [g for g in self.blocks if subset[g]]):
            return rows, self.set_of_column[used]
        parts = [rows, *(sparse.csr_array(self.blocks[g]) for g in with_block)]
        sets = [self.set_of_column[used], np.repeat(with_block, self.block_widths[with_block])]
        return sparse.hstack(parts, format="csr"), np.concatenate(sets)

    def patterns(self) -> Patterns:
        sets = len(self.entries)
        of_instance = np.empty((sets, self.instances), np.uint32)
        parts = []
        for g in range(sets):
            columns = self._columns[:, self.first_column[g] : self.first_column[g + 1]]
            hashes = np.zeros(self.instances, np.uint64)
            add_column_hashes(Rows.of(columns.T), hashes)
            _, examples, of_instance[g] = np.unique(hashes, return_index=True, return_inverse=True)
            parts.append(columns.tocsr()[examples])
        lengths = np.concatenate([[0], *(np.diff(part.indptr) for part in parts)])
        rows = Rows(
            np.cumsum(lengths).astype(np.uint64),
            np.concatenate([part.indices for part in parts]).astype(np.uint32),
            np.concatenate([part.data for part in parts]),
        )
        first_pattern = np.cumsum([0, *(part.shape[0] for part in parts)])
        return Patterns(of_instance, first_pattern, self.first_column, rows, self.copies)

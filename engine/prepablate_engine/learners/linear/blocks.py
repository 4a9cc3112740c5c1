"""Dense blocks, such as vectors, which are kept apart from the sparse columns and left to BLAS."""

import numpy as np
from numpy.typing import NDArray

from prepablate_engine.arrays import Floats, Indices, Masks, Matrix
from prepablate_engine.learners.linear.newton import dense

# A smaller block is better off among the sparse columns, where its set can be a close neighbour.
LEAST_COLUMNS = 64
LEAST_SHARE_OF_ENTRIES = 1 / 32


def dense_blocks(
    train: Matrix, test: Matrix, set_of_column: Indices
) -> tuple[dict[int, Floats], Masks]:
    """By set, the training rows over the test rows of its block. Also the columns in no block.

    Whole numbers make no block, since single precision holds their products exactly.
    """
    blocks, left = {}, np.ones(len(set_of_column), dtype=bool)
    if train.dtype.kind != "f":
        return {}, left
    if isinstance(train, np.ndarray):
        entries = np.count_nonzero(train, axis=0)
    else:
        entries = np.bincount(train.indices, minlength=len(left))
    is_full = 2 * entries > train.shape[0]
    is_wide = np.bincount(set_of_column, is_full) >= LEAST_COLUMNS
    shares = np.bincount(set_of_column, entries * is_full) / max(entries.sum(), 1)
    for g in np.flatnonzero(is_wide & (shares >= LEAST_SHARE_OF_ENTRIES)).tolist():
        columns = np.flatnonzero(is_full & (set_of_column == g))
        parts = [part[:, columns] for part in (train, test)]
        parts = [dense(part) for part in parts]
        if (parts[0] != parts[0].round()).any():
            blocks[g], left[columns] = np.vstack(parts, dtype=float), False
    return blocks, left


def add_block_to_gram(block: Floats, is_added: bool, panels: NDArray[np.floating]) -> None:
    """Add or subtract the inner products of the block's training rows with all its rows."""
    count, training, lanes = panels.shape
    products, train = np.zeros((count * lanes, training)), block[:training]
    # Taken by themselves, the training rows get BLAS's symmetric product, which is half the work.
    np.matmul(train, train.T, out=products[:training])
    np.matmul(block[training:], train.T, out=products[training : len(block)])
    in_panels = products.reshape(count, lanes, training).transpose(0, 2, 1)
    (np.add if is_added else np.subtract)(panels, in_panels, out=panels)

"""A sparse matrix in the form that kernels take."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array


class Rows(NamedTuple):
    """Indices are unsigned, which spares numba a test for negative ones."""

    starts: NDArray[Any]
    columns: NDArray[Any]
    values: NDArray[Any]

    @classmethod
    def of(cls, matrix: csr_array) -> Self:
        return cls(matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data)

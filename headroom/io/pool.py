"""Large arrays from Arrow's memory pool."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

# The C library reuses smaller arrays' memory itself.
SMALL_BYTES = 1 << 16


def pooled(*shape: int, dtype: DTypeLike = float) -> np.ndarray:
    """Like `np.empty`, in memory that is used again.

    numpy hands a large array's pages back to the kernel, and faulting them in for the next array
    can cost several times as much as filling it.
    """
    size = np.dtype(dtype).itemsize * math.prod(shape)
    if size < SMALL_BYTES:
        return np.empty(shape, dtype)
    return np.frombuffer(pa.allocate_buffer(size), dtype).reshape(shape)


def joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """`np.concatenate` into the pool. A single array is not copied."""
    if len(arrays) == 1:
        return arrays[0]
    kind = np.result_type(*{array.dtype for array in arrays})
    return np.concatenate(arrays, out=pooled(sum(map(len, arrays)), dtype=kind))


def taken(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`values[rows]` into the pool. The default mode of `take` would fill a buffer first."""
    return values.take(rows, out=pooled(len(rows), dtype=values.dtype), mode="clip")

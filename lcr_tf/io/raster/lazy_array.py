"""An array whose values stay on disk until they are indexed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

type Shape = tuple[int, ...]


@dataclass(frozen=True)
class LazyCube:
    """Offer NumPy indexing of a cube on disk, reading only the bounding box of the selection.

    Attributes
    ----------
    shape : tuple of int
        (rows, cols, bands).
    dtype : numpy.dtype
        The type of the values.
    read_block : callable
        Takes contiguous slices of rows, cols and bands, and returns those values.
    block_shape : tuple of int, default (1, 1)
        The (rows, cols) of the blocks that the file stores, each of which is decoded whole.
    """

    shape: Shape
    dtype: np.dtype
    read_block: Callable[[slice, slice, slice], np.ndarray]
    block_shape: tuple[int, int] = (1, 1)
    ndim = 3

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __getitem__(self, key: Any) -> np.ndarray:
        axis_keys = list(key) if isinstance(key, tuple) else [key]
        if not any(axis_key is Ellipsis for axis_key in axis_keys):
            axis_keys.append(Ellipsis)
        ellipsis_axis = next(axis for axis, item in enumerate(axis_keys) if item is Ellipsis)
        full_slices = [slice(None)] * (self.ndim + 1 - len(axis_keys))
        axis_keys[ellipsis_axis : ellipsis_axis + 1] = full_slices
        block_slices, keys_in_block = [], []
        for axis_key, length in zip(axis_keys, self.shape, strict=True):
            indices = np.arange(length)[axis_key]
            start = int(indices.min()) if indices.size else 0
            block_slices.append(slice(start, int(indices.max(initial=0)) + 1))
            is_slice = isinstance(axis_key, slice) and indices.size
            keys_in_block.append(slice(None, None, axis_key.step) if is_slice else indices - start)
        return self.read_block(*block_slices)[tuple(keys_in_block)]

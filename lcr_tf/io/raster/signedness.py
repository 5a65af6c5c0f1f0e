"""Detection of int16 values that were saved as uint16, where -1 reads as 65,535."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from lcr_tf.io.raster.lazy_array import LazyCube
from lcr_tf.io.raster.windowed_read import read_tiles

# Heuristic thresholds, not tuned. The published KSC.mat has negative values from -4 to -1.
MIN_WRAPPED_VALUE = 2**16 - 1024  # -1,024 as uint16
MAX_WRAPPED_FRACTION = 0.1
# Limits on the sample: the values in a block of rows, and the approximate number of blocks.
SAMPLE_BLOCK_VALUES, SAMPLE_BLOCK_COUNT = 1_000_000, 16

log = logging.getLogger(__name__)


def has_signed_values(
    path: Path, data: np.ndarray | LazyCube, nodata: float | None, check_every_row: bool
) -> bool:
    """Return whether uint16 values seem to be int16, and log a warning if so.

    Parameters
    ----------
    path : pathlib.Path
        The file, for the warning.
    data : numpy.ndarray or LazyCube of shape (rows, cols, bands)
        The uint16 values.
    nodata : float or None
        A value that is no evidence for either type.
    check_every_row : bool
        Whether to read all of `data`, not evenly spaced blocks of rows.

    Returns
    -------
    bool
        True if no value is between 32,768 and 64,511, and some, but under 10%, are above that.
    """
    if check_every_row:
        blocks = (values for *_, values in read_tiles(data))
    else:
        block_rows = max(1, SAMPLE_BLOCK_VALUES // (data.shape[1] * data.shape[2]))
        starts = range(0, len(data), block_rows)
        stride = max(1, len(starts) // SAMPLE_BLOCK_COUNT)
        blocks = (data[start : start + block_rows] for start in starts[::stride])
    value_count = wrapped_count = 0
    for block in blocks:
        high_values = block[block > np.iinfo(np.int16).max]
        high_values = high_values[high_values != nodata]
        if (high_values < MIN_WRAPPED_VALUE).any():
            return False
        value_count += block.size
        wrapped_count += high_values.size
    if not 0 < wrapped_count < MAX_WRAPPED_FRACTION * value_count:
        return False
    log.warning(
        "%s is uint16 with a few values near 65,535 and none between 32,768 and 64,511. Reading "
        "it as int16, where those are small negative numbers; `read_cube(signed=False)` "
        "reads it as stored.",
        path,
    )
    return True


def view_as_signed(data: np.ndarray | LazyCube) -> LazyCube:
    """Return a lazy view that reinterprets the uint16 values of `data` as int16."""
    view = LazyCube(data.shape, np.dtype(np.int16), lambda *slices: data[slices].astype(np.int16))
    return replace(view, block_shape=data.block_shape) if isinstance(data, LazyCube) else view

from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lcr_tf.io.raster import windowed_read
from lcr_tf.io.raster.lazy_array import LazyCube

CUBE = np.arange(37 * 29 * 2).reshape(37, 29, 2)
LENGTHS = st.integers(1, 40)


@given(
    tile_height=LENGTHS,
    tile_width=LENGTHS,
    block_shape=st.tuples(LENGTHS, LENGTHS),
    margin=st.integers(0, 7),
    mask_fraction=st.sampled_from([0.005, 1]),
)
def test_read_tiles_any_tile_size_covers_mask_and_decodes_no_block_twice(
    tile_height, tile_width, block_shape, margin, mask_fraction
):
    pixel_mask = np.random.default_rng(0).random(CUBE.shape[:2]) < mask_fraction
    row_slices = []

    def read_block(rows, cols, bands):
        row_slices.append(rows)
        return CUBE[rows, cols, bands]

    data = LazyCube(CUBE.shape, CUBE.dtype, read_block, block_shape)
    tile_counts = np.zeros(pixel_mask.shape, int)
    tile_values = tile_height * tile_width * (2 + windowed_read.WORKING_VALUES_PER_PIXEL)
    with patch.multiple(windowed_read, MIN_TILE_ROWS=tile_height, TILE_VALUES=tile_values):
        for window, padded_window, values in windowed_read.read_tiles(data, pixel_mask, margin):
            tile_counts[window] += 1
            expected = tuple(
                slice(max(axis.start - margin, 0), axis.stop + margin) for axis in window
            )
            np.testing.assert_array_equal(values, CUBE[expected])
            np.testing.assert_array_equal(values, CUBE[padded_window])
    assert (tile_counts[pixel_mask] == 1).all()
    if tile_width >= CUBE.shape[1]:
        blocks_by_read = [
            {row // block_shape[0] for row in range(rows.start, rows.stop)} for rows in row_slices
        ]
        assert sum(map(len, blocks_by_read)) == len(set().union(*blocks_by_read))

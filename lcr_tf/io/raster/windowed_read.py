"""Reading a cube in tiles, in an order that decodes each stored block about once."""

from collections.abc import Iterator

import numpy as np

from lcr_tf.io.raster.lazy_array import LazyCube

type Window = tuple[slice, slice]

# Memory limits, as numbers of values: for one tile, and for a buffered row of stored blocks.
TILE_VALUES, MAX_BUFFERED_VALUES = 24_000_000, 100_000_000
# What the caller may allocate per pixel besides its bands. It counts towards TILE_VALUES.
WORKING_VALUES_PER_PIXEL = 100
# A tile is made narrower rather than shorter than this, so that its margin stays a small part.
MIN_TILE_ROWS = 64


def read_tiles(
    data: np.ndarray | LazyCube, pixel_mask: np.ndarray | None = None, margin: int = 0
) -> Iterator[tuple[Window, Window, np.ndarray]]:
    """Read a cube in tiles of bounded size, down each column of tiles in turn.

    Parameters
    ----------
    data : numpy.ndarray or LazyCube of shape (rows, cols, bands)
        The cube.
    pixel_mask : numpy.ndarray of bool of shape (rows, cols), optional
        Tiles in which it is False everywhere are skipped. By default all tiles are read.
    margin : int, default 0
        The number of neighbouring pixels to read on each side of a tile.

    Yields
    ------
    window : tuple of slice
        The rows and cols of the tile. The slices may end beyond the cube.
    padded_window : tuple of slice
        The same with `margin` added.
    values : numpy.ndarray
        ``data[padded_window]``.
    """
    height, width, band_count = data.shape
    block_rows, block_cols = data.block_shape if isinstance(data, LazyCube) else (1, 1)
    tile_pixels = TILE_VALUES // (band_count + WORKING_VALUES_PER_PIXEL)
    max_buffered_cols = MAX_BUFFERED_VALUES // (block_rows * band_count)
    tile_width = max(1, min(tile_pixels // MIN_TILE_ROWS, max_buffered_cols))
    if tile_width >= width:
        tile_width = width
    elif tile_width >= block_cols:
        tile_width -= tile_width % block_cols
    tile_height = max(1, tile_pixels // tile_width)
    for left in range(0, width, tile_width):
        cols = slice(max(left - margin, 0), left + tile_width + margin)
        reader = _BufferedRowReader(data, cols, block_rows)
        for top in range(0, height, tile_height):
            window = np.s_[top : top + tile_height, left : left + tile_width]
            if pixel_mask is None or pixel_mask[window].any():
                rows = slice(max(top - margin, 0), min(top + tile_height + margin, height))
                yield window, (rows, cols), reader.read_rows(rows.start, rows.stop)


class _BufferedRowReader:
    """Read ranges of rows in increasing order, buffering up to the end of each stored block."""

    def __init__(self, data: np.ndarray | LazyCube, cols: slice, block_rows: int) -> None:
        self.data, self.cols, self.block_rows = data, cols, block_rows
        self.buffer_by_first_row: dict[int, np.ndarray] = {}
        self.buffer_stop = 0

    def read_rows(self, start: int, stop: int) -> np.ndarray:
        if stop > self.buffer_stop:
            first_new_row = max(start, self.buffer_stop)
            # The copy keeps the overlap and releases the rest of the old buffer.
            self.buffer_by_first_row = (
                {start: self.read_rows(start, first_new_row).copy("K")}
                if start < first_new_row
                else {}
            )
            self.buffer_stop = stop + -stop % self.block_rows
            new_rows = self.data[first_new_row : self.buffer_stop, self.cols]
            self.buffer_by_first_row[first_new_row] = np.asarray(new_rows)
        parts = [
            buffer[max(start - first_row, 0) : max(stop - first_row, 0)]
            for first_row, buffer in self.buffer_by_first_row.items()
        ]
        parts = [part for part in parts if len(part)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

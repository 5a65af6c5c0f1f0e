"""Reading a large raster as a grid of square tiles, and writing one pixel per tile."""

import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from rasterio.control import GroundControlPoint
from rasterio.enums import MaskFlags
from rasterio.windows import Window

from lcr_tf.errors import InputError
from lcr_tf.io.files import wrap_read_errors
from lcr_tf.io.images.decoding import read_window
from lcr_tf.io.images.image_sets import Images
from lcr_tf.io.raster.formats.gdal import create_raster, open_raster, resolve_disk_path

# Limits on memory and run time.
MIN_TILE_SIZE, MAX_TILE_SIZE = 8, 4096
MAX_TILE_COUNT = 4_000_000
MIN_VALID_FRACTION = 0.5  # a convention, not tuned
ALPHA_SAMPLE_SHAPE = (256, 256)


class TiledScene(Images):
    """Read the tiles of a raster that are at least half valid, in row-major order.

    The grid starts at the top left. Tiles at the right and bottom edges are shifted inwards, so
    that they keep their size.

    Parameters
    ----------
    raster : rasterio.DatasetReader
        The open scene.
    tile_size : int
        Side length of a tile, in the raster's pixels.

    Attributes
    ----------
    grid_shape : tuple of int
        The number of rows and columns of tiles.
    tile_indices : numpy.ndarray of shape (n_valid_tiles,)
        Flat indices in the grid of the valid tiles.

    Raises
    ------
    InputError
        If `tile_size` is out of range, or gives more than `MAX_TILE_COUNT` tiles.
    """

    def __init__(self, raster: rasterio.DatasetReader, tile_size: int) -> None:
        super().__init__()
        if not MIN_TILE_SIZE <= tile_size <= MAX_TILE_SIZE:
            raise InputError(
                f"`tile` must be from {MIN_TILE_SIZE} to {MAX_TILE_SIZE:,} px, got {tile_size}."
            )
        self.raster, self.path, self.tile_size = raster, resolve_disk_path(raster.name), tile_size
        self.grid_shape = math.ceil(raster.height / tile_size), math.ceil(raster.width / tile_size)
        if (tile_count := math.prod(self.grid_shape)) > MAX_TILE_COUNT:
            raise InputError(
                f"{self.path} has {tile_count:,} tiles of {tile_size} px, over the limit of "
                f"{MAX_TILE_COUNT:,}. Use a larger `tile`, or crop the scene."
            )
        self._is_masked = _has_mask(raster)
        self._lock = threading.Lock()  # a GDAL dataset is not thread-safe
        self.tile_indices = np.flatnonzero([self._is_valid(index) for index in range(tile_count)])

    def __len__(self) -> int:
        return len(self.tile_indices)

    def read_raw_image(self, index: int, bands: Sequence[int] | None) -> np.ndarray:
        """Read the valid tile at `index`. See `Images.read_raw_image`."""
        with self._lock, wrap_read_errors(self.path, "a raster"):
            return read_window(self.raster, bands, self._get_window(self.tile_indices[index]))

    def write_map(
        self,
        path: Path,
        values: np.ndarray,
        band_names: Sequence[str],
        metadata: Mapping[str, str],
    ) -> None:
        """Write a float32 GeoTIFF over the scene, with one pixel per tile.

        Parameters
        ----------
        path : pathlib.Path
            The output file.
        values : numpy.ndarray of shape (n_valid_tiles, n_bands)
            The values of the valid tiles. Other tiles are written as NaN.
        band_names : sequence of str
            The description of each band.
        metadata : mapping of str to str
            Tags to store in the file.
        """
        height, width = self.grid_shape

        def iterate_bands() -> Iterator[np.ndarray]:
            band = np.full(self.grid_shape, np.nan, np.float32)
            for column in values.T:
                band.flat[self.tile_indices] = column
                yield band

        with create_raster(
            path,
            "GTiff",
            iterate_bands,
            height=height,
            width=width,
            count=len(band_names),
            dtype="float32",
            nodata=np.nan,
            compress="deflate",
            interleave="band",
            bigtiff="if_safer",
            **self._scale_georeference(),
        ) as target:
            target.descriptions = tuple(band_names)
            target.update_tags(**metadata)

    def _get_window(self, tile_index: int) -> Window:
        size, raster = self.tile_size, self.raster
        row, column = divmod(int(tile_index), self.grid_shape[1])
        height, width = min(size, raster.height), min(size, raster.width)
        top = min(row * size, raster.height - height)
        left = min(column * size, raster.width - width)
        return Window(left, top, width, height)

    def _is_valid(self, tile_index: int) -> bool:
        window, raster = self._get_window(tile_index), self.raster
        valid_mask = np.array(True)
        if self._is_masked:
            valid_mask = raster.dataset_mask(window=window) > 0
        if raster.dtypes[0].startswith("float"):
            valid_mask = valid_mask & np.isfinite(raster.read(1, window=window))
        return bool(valid_mask.mean() >= MIN_VALID_FRACTION)

    def _scale_georeference(self) -> dict[str, Any]:
        """Return the rasterio keywords that georeference a raster with one pixel per tile."""
        size, (points, crs) = self.tile_size, self.raster.gcps
        if points:
            scaled_points = [
                GroundControlPoint(point.row / size, point.col / size, point.x, point.y, point.z)
                for point in points
            ]
            return {"gcps": scaled_points, "crs": crs}
        return {"transform": self.raster.transform @ Affine.scale(size), "crs": self.raster.crs}


@contextmanager
def open_scene(path: Path, tile_size: int) -> Iterator[TiledScene]:
    """Open a raster to be read tile by tile.

    Parameters
    ----------
    path : pathlib.Path
        An image file, or an ENVI file.
    tile_size : int
        Side length of a tile, in the raster's pixels.

    Yields
    ------
    TiledScene
        The valid tiles. The raster is closed on exit.
    """
    with ExitStack() as exit_stack:
        with wrap_read_errors(path, "a scene"):
            raster = exit_stack.enter_context(open_raster(path, as_image=True))
            scene = TiledScene(raster, tile_size)
        yield scene


def _has_mask(raster: rasterio.DatasetReader) -> bool:
    """Return whether the raster has a no-data value, a mask band or a true alpha band."""
    flags = raster.mask_flag_enums[0]
    if MaskFlags.alpha not in flags:
        return MaskFlags.all_valid not in flags
    # GDAL marks a fourth band as alpha by default, even near-infrared. In a true alpha band, most
    # nonzero values are fully opaque.
    alpha = raster.read(raster.count, out_shape=ALPHA_SAMPLE_SHAPE)
    opaque_mask = (alpha == 255) | (alpha == np.iinfo(alpha.dtype).max)
    return bool(opaque_mask.sum() >= np.count_nonzero(alpha) / 2)

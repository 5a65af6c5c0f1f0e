"""Decoding one image to RGB: uint8 if the source is uint8, and otherwise float32."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rasterio
from PIL import Image, ImageOps
from rasterio.windows import Window

from lcr_tf.errors import InputError
from lcr_tf.io.files import wrap_read_errors
from lcr_tf.io.raster.formats.gdal import (
    check_single_page,
    detect_image_driver,
    open_raster,
    resolve_disk_path,
)

# Limits on decoding time and memory. An image over MAX_FULL_RESOLUTION_PIXELS is subsampled to
# about SUBSAMPLED_PIXELS as it is read, which is close to the largest network input, 2048 × 2048.
MAX_IMAGE_PIXELS = 2_000_000_000
MAX_FULL_RESOLUTION_PIXELS = 25_000_000
SUBSAMPLED_PIXELS = 4_000_000
# A JPEG of at most this size is within Pillow's pixel limit, so GDAL need not check its shape.
SMALL_FILE_BYTES = 2**18

# Pillow truncates 16-bit colour in TIFF and PNG to its high byte, which makes 12-bit imagery
# black. For some other formats it runs an external program.
_PILLOW_FORMATS = ("JPEG", "BMP", "WEBP")


def read_pixels(path: Path, bands: Sequence[int] | None) -> np.ndarray:
    """Read an image file as RGB.

    Parameters
    ----------
    path : pathlib.Path
        A BMP, JPEG, PNG, TIFF or WebP file. Its content determines the format.
    bands : sequence of int or None
        The 1-based red, green and blue bands, as in `select_bands`.

    Returns
    -------
    numpy.ndarray
        Shape (rows, cols, 3), uint8 or float32. It has the resolution of the file, unless that is
        over `MAX_FULL_RESOLUTION_PIXELS`.

    Raises
    ------
    InputError
        If the file cannot be decoded, is over `MAX_IMAGE_PIXELS`, or does not fit `bands`.
    """
    with wrap_read_errors(path, "an image") as leading_bytes:
        is_pillow_format = detect_image_driver(leading_bytes) in _PILLOW_FORMATS
        if not is_pillow_format or path.stat().st_size > SMALL_FILE_BYTES:
            with open_raster(path, as_image=True) as raster:
                if raster.count == 1:
                    check_single_page(raster)
                shape = _compute_subsampled_shape(path, *raster.shape)
                if shape or not is_pillow_format:
                    return read_window(raster, bands, shape=shape)
        with Image.open(path, formats=_PILLOW_FORMATS) as image:
            pixels = np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    return select_bands(pixels, bands, path)


def read_window(
    raster: rasterio.DatasetReader,
    bands: Sequence[int] | None,
    window: Window | None = None,
    shape: tuple[int, int] | None = None,
) -> np.ndarray:
    """Read a window of an open raster as RGB.

    Parameters
    ----------
    raster : rasterio.DatasetReader
        The open raster.
    bands : sequence of int or None
        The 1-based red, green and blue bands, as in `select_bands`. A palette raster ignores it.
    window : rasterio.windows.Window, optional
        The region to read. The default is the whole raster.
    shape : tuple of int, optional
        The (rows, cols) to subsample to. Nearest-neighbour resampling is used, because GDAL's
        average would be weighted by a near-infrared band that is tagged as alpha.

    Returns
    -------
    numpy.ndarray
        Shape (rows, cols, 3), uint8 or float32. In float32, no-data and non-finite values are 0.
    """
    if raster.colorinterp[0].name == "palette":
        colormap = raster.colormap(1)
        palette = np.array([colormap[index][:3] for index in range(len(colormap))], np.uint8)
        return palette[raster.read(1, window=window, out_shape=shape)]
    rgb_bands = _resolve_rgb_bands(resolve_disk_path(raster.name), raster.count, bands)
    pixels = raster.read(rgb_bands, window=window, out_shape=shape and (3, *shape))
    if pixels.dtype == np.uint8 and (bit_depth := raster.tags(1, "IMAGE_STRUCTURE").get("NBITS")):
        pixels *= 255 // (2 ** int(bit_depth) - 1)  # in a 1-bit image, 1 is white
    return _zero_invalid_values(np.moveaxis(pixels, 0, -1), raster.nodata)


def select_bands(pixels: np.ndarray, bands: Sequence[int] | None, name: object) -> np.ndarray:
    """Select the red, green and blue bands of an image array.

    Parameters
    ----------
    pixels : numpy.ndarray
        Shape (rows, cols, n_bands).
    bands : sequence of int or None
        The 1-based red, green and blue bands. None selects the first three of 3 or 4 bands, and
        repeats the first of 1 or 2.
    name : object
        The image's path or description, for the message.

    Returns
    -------
    numpy.ndarray
        Shape (rows, cols, 3), uint8 or float32. Non-finite values are 0.

    Raises
    ------
    InputError
        If `bands` is None and there are more than 4 bands, or if it names a band that is absent.
    """
    rgb_bands = _resolve_rgb_bands(name, pixels.shape[-1], bands)
    band_indices = slice(3) if rgb_bands == [1, 2, 3] else np.subtract(rgb_bands, 1)
    return _zero_invalid_values(pixels[..., band_indices])


def resize_image(pixels: np.ndarray, size: int) -> np.ndarray:
    """Resize an image to a square by antialiased bilinear interpolation.

    Parameters
    ----------
    pixels : numpy.ndarray
        Shape (rows, cols, 3), uint8 or float32.
    size : int
        The side of the square, in pixels. The aspect ratio is not preserved.

    Returns
    -------
    numpy.ndarray
        Shape (size, size, 3), with the dtype of `pixels`.
    """
    if pixels.shape[:2] == (size, size):
        return pixels
    # Pillow supports floats only in single-band images.
    planes = [pixels] if pixels.dtype == np.uint8 else list(np.moveaxis(pixels, -1, 0))
    resized_planes = (
        Image.fromarray(plane).resize((size, size), Image.Resampling.BILINEAR) for plane in planes
    )
    return np.dstack([np.asarray(plane) for plane in resized_planes])


def _zero_invalid_values(pixels: np.ndarray, nodata: float | None = None) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    return np.where(~np.isfinite(pixels) | (pixels == nodata), 0, pixels).astype(np.float32)


def _resolve_rgb_bands(name: object, band_count: int, bands: Sequence[int] | None) -> list[int]:
    if bands is None and band_count <= 4:
        return [1, 2, 3] if band_count >= 3 else [1, 1, 1]
    if bands is None or max(bands) > band_count:
        problem = "" if bands is None else f", so there is no band {max(bands)}"
        raise InputError(
            f"{name} has {band_count} bands{problem}. Name its red, green and blue with `bands`, "
            "such as 3,2,1."
        )
    return list(bands)


def _compute_subsampled_shape(path: Path, height: int, width: int) -> tuple[int, int] | None:
    """Return the shape at which to read a large image, or None for full resolution."""
    if height * width > MAX_IMAGE_PIXELS:
        raise InputError(
            f"{path} is {width} × {height} px, over the limit of {MAX_IMAGE_PIXELS:,} pixels "
            "for one image. Cut it into tiles, or predict a map of it with `out='map.tif'`."
        )
    if height * width <= MAX_FULL_RESOLUTION_PIXELS:
        return None
    factor = math.sqrt(height * width / SUBSAMPLED_PIXELS)
    return math.ceil(height / factor), math.ceil(width / factor)

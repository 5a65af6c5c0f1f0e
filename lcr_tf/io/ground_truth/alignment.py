"""Reading one value per pixel from a raster or an array file, aligned with a cube's grid."""

from pathlib import Path

import numpy as np

from lcr_tf.errors import InputError
from lcr_tf.io.raster.cube import ARRAY_SUFFIXES, Cube, squeeze_shape
from lcr_tf.io.raster.formats import gdal, matlab, numpy
from lcr_tf.io.raster.lazy_array import Shape
from lcr_tf.io.tables.reader import TABLE_SUFFIXES
from lcr_tf.io.vector.reader import VECTOR_SUFFIXES

# In pixels. With a larger offset, a pixel's centre would be in the neighbouring pixel.
MAX_GRID_OFFSET = 0.5

_SHAPEFILE_SIDECAR_SUFFIXES = (".shx", ".dbf", ".prj", ".cpg")


def is_gdal_raster(path: Path) -> bool:
    """Return whether GDAL reads `path` as a raster, judging by its suffix."""
    return path.suffix.lower() not in (*ARRAY_SUFFIXES, *VECTOR_SUFFIXES, *TABLE_SUFFIXES)


def list_dataset_files(path: Path) -> tuple[Path, ...]:
    """List `path` and the existing files that belong to it, such as a header or a .dbf."""
    if is_gdal_raster(path):
        return gdal.read_cube(path).files
    suffixes = _SHAPEFILE_SIDECAR_SUFFIXES if path.suffix.lower() == ".shp" else ()
    return (path, *filter(Path.exists, map(path.with_suffix, suffixes)))


def read_aligned_array(
    path: Path, cube: Cube, variable: str | None, ambiguity_hint: str
) -> np.ndarray:
    """Read a file that has one value for each pixel of a cube.

    Parameters
    ----------
    path : pathlib.Path
        A MATLAB file, a .npy file, or a raster with one band.
    cube : Cube
        The cube whose grid the file must match.
    variable : str or None
        The name of the array in a MATLAB file. None selects it by its shape.
    ambiguity_hint : str
        The remedy in the error message if several MATLAB arrays match.

    Returns
    -------
    numpy.ndarray of shape (rows, cols)
        The values, with 0 in place of a raster's no-data value.

    Raises
    ------
    InputError
        If the shape or the georeference of the file differs from that of `cube`.
    """
    suffix = path.suffix.lower()
    if suffix == ".mat":
        array = matlab.read_array(
            path, variable, lambda shape: _has_pixel_shape(shape, cube), ambiguity_hint
        )
    elif suffix == ".npy":
        array = numpy.read_array(path)
    else:
        raster = gdal.read_cube(path)
        _check_same_grid(path, raster, cube)
        values = np.asarray(raster.data)
        array = np.where(values == raster.nodata, 0, values)
    return reshape_to_grid(np.asarray(array), cube, path)


def reshape_to_grid(array: np.ndarray, cube: Cube, source: object) -> np.ndarray:
    """Reshape an array that has one value per pixel to the grid of a cube.

    Parameters
    ----------
    array : numpy.ndarray
        An array of shape ``cube.pixel_shape``, apart from axes of length 1.
    cube : Cube
        The cube.
    source : object
        The path or the description of `array`, which starts an error message.

    Returns
    -------
    numpy.ndarray of shape (rows, cols)
        The same values. For a table of spectra the shape is (pixels, 1).

    Raises
    ------
    InputError
        If `array` has another shape.
    """
    if not _has_pixel_shape(array.shape, cube):
        raise InputError(cube.describe_shape_mismatch(array.shape, source))
    return array.reshape(cube.data.shape[:2])


def _has_pixel_shape(shape: Shape, cube: Cube) -> bool:
    return squeeze_shape(shape) == squeeze_shape(cube.pixel_shape)


def _check_same_grid(path: Path, raster: Cube, cube: Cube) -> None:
    if raster.data.shape != (*cube.data.shape[:2], 1):
        raise InputError(cube.describe_shape_mismatch(raster.data.shape, path))
    source, target = raster.georeference, cube.georeference
    if not (source and target):
        return
    # Compare the positions of two corners, because one CRS can be written in many ways.
    corners = np.array([(0, 0), cube.data.shape[1::-1]])
    coordinates = np.column_stack(source.transform @ corners.T)
    source_crs = source.crs if source.is_on_earth else None
    offset = np.abs(target.convert_to_pixels(coordinates, source_crs) - corners).max()
    if not offset <= MAX_GRID_OFFSET:  # also true for NaN
        raise InputError(
            f"{path} is offset from the cube by up to {offset:.3g} pixels. Check the projection "
            "of both, or resample it to the cube's grid by nearest neighbour."
        )

"""Reading a cube or a table of spectra in any format."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from lcr_tf.errors import InputError
from lcr_tf.io.files import PathLike, wrap_read_errors
from lcr_tf.io.raster.cube import Cube
from lcr_tf.io.raster.formats import gdal, matlab, numpy, spectra_table
from lcr_tf.io.raster.signedness import has_signed_values, view_as_signed
from lcr_tf.io.tables.reader import TABLE_SUFFIXES

# Memory limits.
MAX_BANDS, MAX_PIXELS = 5000, 500_000_000

# A reader takes the path and `variable`. GDAL gets every other suffix, because an ENVI data file
# may have any.
READER_BY_SUFFIX: dict[str, Callable[[Path, str | None], Cube]] = {
    ".mat": matlab.read_cube,
    ".npy": numpy.read_cube,
    **dict.fromkeys(TABLE_SUFFIXES, spectra_table.read_cube),
}


def read_cube(
    path: PathLike,
    *,
    variable: str | None = None,
    signed: bool | None = None,
    check_every_row: bool = False,
) -> Cube:
    """Open a hyperspectral cube or a table of spectra.

    The values stay on disk until they are indexed, except those of a MATLAB v5 file, of a
    two-dimensional MATLAB array, and of a CSV or xlsx file.

    Parameters
    ----------
    path : str or os.PathLike
        A cube of shape (rows, cols, bands) as MATLAB, .npy, GeoTIFF or ENVI (the header or the
        data file). Or a table of spectra of shape (pixels, bands) as MATLAB, .npy, CSV or xlsx.
    variable : str, optional
        The name of the array in a MATLAB file. It is required only if several arrays could be
        the cube.
    signed : bool, optional
        Whether to reinterpret uint16 values as int16. Other dtypes are never changed. By default
        they are reinterpreted, with a warning, if no value is between 32,768 and 64,511, and
        some, but under 10%, are above that.
    check_every_row : bool, default False
        Whether the default of `signed` is decided from the whole cube, not from a sample of rows.

    Returns
    -------
    Cube
        The values and their metadata. A table of spectra has ``data`` of shape (pixels, 1, bands).

    Raises
    ------
    InputError
        If the file is missing, invalid or ambiguous, or has more than 5,000 bands or 500 million
        pixels.

    Examples
    --------
    >>> import numpy as np
    >>> from lcr_tf.datasets.samples import generate_cube, generate_truth
    >>> from lcr_tf.io import read_cube
    >>> np.save("cube.npy", generate_cube(generate_truth()))
    >>> read_cube("cube.npy").data.shape
    (48, 48, 40)
    """
    path = Path(path)
    with wrap_read_errors(path, "a cube (.mat, .npy, GeoTIFF or ENVI)"):
        cube = READER_BY_SUFFIX.get(path.suffix.lower(), gdal.read_cube)(path, variable)
        _check_size(path, cube)
        if cube.data.dtype.newbyteorder("=") != np.uint16:
            return cube
        if signed is None:
            signed = has_signed_values(path, cube.data, cube.nodata, check_every_row)
    if not signed:
        return cube
    nodata = cube.nodata - 2**16 if cube.nodata and cube.nodata >= 2**15 else cube.nodata
    return replace(cube, data=view_as_signed(cube.data), nodata=nodata)


def _check_size(path: Path, cube: Cube) -> None:
    height, width, band_count = cube.data.shape
    if band_count > MAX_BANDS:
        raise InputError(
            f"{path} has {band_count:,} bands, over the limit of {MAX_BANDS:,}. "
            "Bands must be the last axis: transpose the array if they are not."
        )
    if height * width > MAX_PIXELS:
        raise InputError(
            f"{path} has {height:,} × {width:,} pixels, over the limit of {MAX_PIXELS:,}. Split "
            "it, and map the parts with `apply_to` (in Python, SceneMapper.map)."
        )

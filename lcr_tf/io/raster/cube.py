"""A hyperspectral cube or a table of spectra, with its metadata."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, override

import numpy as np

from lcr_tf.errors import InputError
from lcr_tf.io.raster.georeference import Georeference
from lcr_tf.io.raster.lazy_array import LazyCube, Shape

ARRAY_SUFFIXES = (".mat", ".npy")


@dataclass(frozen=True)
class Cube:
    """Hold the pixel values of a hyperspectral scene, with their metadata.

    Parameters
    ----------
    data : numpy.ndarray or LazyCube of shape (rows, cols, bands)
        The pixel values. A ``LazyCube`` reads from disk only the block that is indexed.
    wavelengths : numpy.ndarray of shape (bands,), optional
        The wavelength of each band, in the file's own unit.
    nodata : float, optional
        The value that marks missing data.
    georeference : Georeference, optional
        The coordinate reference system and the affine transform of the pixel grid.
    bad_bands : tuple of int, default ()
        The zero-based indices of the bands that the file marks as unusable.
    files : tuple of pathlib.Path, default ()
        The files that the cube was read from, with the data file first.
    control_points : tuple of (list of GroundControlPoint, CRS), optional
        Ground control points and their coordinate reference system, as rasterio returns them.

    Examples
    --------
    >>> import numpy as np
    >>> from lcr_tf.io import Cube
    >>> Cube.from_array(np.ones((4, 5, 3))).pixel_shape
    (4, 5)
    >>> Cube.from_array(np.ones((20, 3))).pixel_shape
    (20,)
    """

    data: np.ndarray | LazyCube
    wavelengths: np.ndarray | None = None
    nodata: float | None = None
    georeference: Georeference | None = None
    bad_bands: tuple[int, ...] = ()
    files: tuple[Path, ...] = ()
    control_points: tuple[list[Any], Any] | None = None

    #: The noun for this type in messages.
    type_name: ClassVar[str] = "cube"
    #: The code of an unlabelled pixel in an array of classes. None if every integer is a class.
    unlabelled_code: ClassVar[int | None] = 0
    #: The suffixes of the file formats that can store a class map of these pixels.
    map_suffixes: ClassVar[tuple[str, ...]] = (".tif", ".tiff", ".png", ".hdr", *ARRAY_SUFFIXES)

    @staticmethod
    def from_array(array: np.ndarray | LazyCube, path: Path | None = None) -> Cube:
        """Create a cube, or a table of spectra, from an array.

        Parameters
        ----------
        array : numpy.ndarray or LazyCube of shape (rows, cols, bands) or (pixels, bands)
            Integer or floating-point values. They are not copied.
        path : pathlib.Path, optional
            The file that `array` was read from.

        Returns
        -------
        Cube
            An instance of the subclass ``SpectraTable`` if `array` has two dimensions.

        Raises
        ------
        InputError
            If `array` is empty, or has another dtype or number of dimensions.
        """
        if array.ndim not in (2, 3) or 0 in array.shape or array.dtype.kind not in "iuf":
            raise InputError(
                f"{path or 'The cube'} has dtype {array.dtype} and shape {array.shape}. Expected "
                "real numbers of shape (rows, cols, bands), or (pixels, bands) for a table of "
                "spectra."
            )
        files = (path,) if path else ()
        if array.ndim == 2:
            return SpectraTable(array[:, np.newaxis, :], files=files)
        return Cube(array, files=files)

    @property
    def name(self) -> str:
        """The path of the data file, or "the cube" if there is none, for use in messages."""
        return str(self.files[0]) if self.files else "the cube"

    @property
    def pixel_shape(self) -> Shape:
        """The shape of an array with one value per pixel: (rows, cols)."""
        return self.data.shape[:2]

    def describe_shape_mismatch(self, shape: Shape, source: object) -> str:
        """Build the error message for an array that does not have one value per pixel.

        Parameters
        ----------
        shape : tuple of int
            The shape of the array.
        source : object
            The path or the description of the array, which starts the message.

        Returns
        -------
        str
            Both shapes, and the most likely remedy.
        """
        height, width, band_count = self.data.shape
        if squeeze_shape(shape) == (width, band_count):
            hint = "The cube seems to have its bands first: save it as (rows, cols, bands)."
        elif squeeze_shape(shape) == (width, height):
            hint = "Transpose it."
        else:
            hint = "Give one band, on the cube's grid."
        return (
            f"{source} is shaped {shape}, but the cube has {height} rows and {width} "
            f"columns. {hint}"
        )


class SpectraTable(Cube):
    """Hold spectra that have no spatial positions, as a cube with a single column.

    The parameters are those of `Cube`, with `data` of shape (pixels, 1, bands).
    """

    type_name = "table of spectra"
    unlabelled_code = None
    map_suffixes = ARRAY_SUFFIXES

    @property
    @override
    def pixel_shape(self) -> Shape:
        """The shape of an array with one value per pixel: (pixels,)."""
        return self.data.shape[:1]

    @override
    def describe_shape_mismatch(self, shape: Shape, source: object) -> str:
        pixel_count, _, band_count = self.data.shape
        return (
            f"{source} is shaped {shape}, but the table has {pixel_count:,} pixels of "
            f"{band_count:,} bands. Give one value per row of the table."
        )


def squeeze_shape(shape: Shape) -> Shape:
    """Return `shape` without its axes of length 1."""
    return tuple(length for length in shape if length != 1)

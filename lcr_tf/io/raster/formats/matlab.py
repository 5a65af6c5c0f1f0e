"""Arrays in MATLAB files, v5 and v7.3, with their axes in MATLAB's order."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.io

from lcr_tf.errors import InputError, format_truncated_list
from lcr_tf.io.raster.cube import Cube
from lcr_tf.io.raster.lazy_array import LazyCube, Shape

MAX_VALUES_IN_MEMORY = 2**30  # 2 GiB of 16-bit values, which is the limit of MATLAB v5

_NUMERIC_CLASSES = {"double", "single", "logical"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def read_cube(path: Path, variable: str | None = None) -> Cube:
    """Open a MATLAB file as a cube or a table of spectra.

    Parameters
    ----------
    path : pathlib.Path
        The .mat file.
    variable : str, optional
        The name of the array. The default is the numeric array of up to three dimensions that has
        the most axes longer than 1.

    Returns
    -------
    Cube
        The array, with no metadata.
    """

    def score_shape(shape: Shape) -> int:
        return sum(length > 1 for length in shape) if len(shape) <= 3 else 0

    array = read_array(path, variable, score_shape, "Choose one with `read_cube(variable=...)`")
    return Cube.from_array(array, path)


def read_array(
    path: Path, variable: str | None, score_shape: Callable[[Shape], int], ambiguity_hint: str
) -> np.ndarray | LazyCube:
    """Read one numeric array from a MATLAB file.

    Parameters
    ----------
    path : pathlib.Path
        The .mat file.
    variable : str or None
        The name of the array. None selects the array whose shape has the highest score.
    score_shape : callable
        Returns the score of a shape.
    ambiguity_hint : str
        The remedy in the error message if several arrays have the highest score.

    Returns
    -------
    numpy.ndarray or LazyCube
        A `LazyCube` for a three-dimensional array in a v7.3 file.

    Raises
    ------
    InputError
        If no array or several match, or one that must be read whole exceeds
        `MAX_VALUES_IN_MEMORY`.
    """
    if not h5py.is_hdf5(path):
        shapes = {
            name: shape
            for name, shape, matlab_class in scipy.io.whosmat(path)
            if matlab_class in _NUMERIC_CLASSES
        }
        name = _select_variable(path, shapes, variable, score_shape, ambiguity_hint)
        _check_size(path, name, shapes[name])
        return np.asarray(scipy.io.loadmat(path, variable_names=[name])[name])
    with h5py.File(path) as file:
        # MATLAB is column-major, so HDF5 shows every array with its axes reversed.
        shapes = {
            name: file[name].shape[::-1]
            for name in file
            if isinstance(file.get(name, getlink=True), h5py.HardLink)
            and _is_local_numeric_array(file[name])
        }
        name = _select_variable(path, shapes, variable, score_shape, ambiguity_hint)
        if len(shapes[name]) != 3:
            _check_size(path, name, shapes[name])
            return np.asarray(file[name]).T
        dtype, (_, chunk_cols, chunk_rows) = file[name].dtype, file[name].chunks or (1, 1, 1)

    def read_block(rows: slice, cols: slice, bands: slice) -> np.ndarray:
        with h5py.File(path) as file:
            return np.asarray(file[name][bands, cols, rows]).T

    return LazyCube(shapes[name], dtype, read_block, (chunk_rows, chunk_cols))


def _check_size(path: Path, name: str, shape: Shape) -> None:
    if math.prod(shape) > MAX_VALUES_IN_MEMORY:
        raise InputError(
            f"{path}: {name!r} has shape {shape}, over the limit of {MAX_VALUES_IN_MEMORY:,} "
            "values for an array that is read whole. Save a cube as v7.3, .npy, GeoTIFF or ENVI."
        )


def _is_local_numeric_array(node: Any) -> bool:
    if not isinstance(node, h5py.Dataset) or node.dtype.kind not in "biuf":
        return False
    if node.external or node.is_virtual:  # its values would come from other files
        return False
    matlab_class = node.attrs.get("MATLAB_class", "double")
    if isinstance(matlab_class, bytes):
        matlab_class = matlab_class.decode()
    return matlab_class in _NUMERIC_CLASSES


def _select_variable(
    path: Path,
    shapes: Mapping[str, Shape],
    variable: str | None,
    score_shape: Callable[[Shape], int],
    ambiguity_hint: str,
) -> str:
    descriptions = (f"{name} {shape}" for name, shape in shapes.items())
    listing = f"Its arrays: {format_truncated_list(descriptions, limit=10) or 'none'}."
    if variable is not None:
        if variable not in shapes:
            raise InputError(f"{path} has no array {variable!r}. {listing}")
        return variable
    if not shapes:
        raise InputError(
            f"{path}: save the numbers as a top-level array, not in a struct, cell or table. "
            f"{listing}"
        )
    best_score = max(map(score_shape, shapes.values()))
    candidates = [name for name, shape in shapes.items() if score_shape(shape) == best_score]
    if len(candidates) > 1:
        raise InputError(f"{path} has several arrays. {ambiguity_hint}. {listing}")
    return candidates[0]

"""Cubes in NumPy's .npy format."""

from pathlib import Path

import numpy as np

from lcr_tf.io.raster.cube import Cube


def read_cube(path: Path, variable: str | None = None) -> Cube:
    """Open a .npy file as a cube or a table of spectra. `variable` is ignored."""
    return Cube.from_array(read_array(path), path)


def read_array(path: Path) -> np.ndarray:
    """Memory-map a .npy file for reading. An array of pickled objects raises `ValueError`."""
    return np.load(path, mmap_mode="r", allow_pickle=False)

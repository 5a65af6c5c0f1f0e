"""A stratified random sample of a map's pixels, whose strata are the mapped classes."""

import os

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lcr_tf.errors import InputError
from lcr_tf.io.class_maps.reader import MapRaster, read_class_map
from lcr_tf.io.files import PathLike
from lcr_tf.validation import validate_seed

MapLike = MapRaster | PathLike | ArrayLike

MIN_STRATUM_SIZE = 2  # the smallest sample that has a variance
# Olofsson et al. advise 50 to 100 points for a rare class. The fraction is a convention, which
# reserves at least half of the points for the classes that cover the most ground.
RARE_STRATUM_SIZE, MAX_EQUAL_FRACTION = 50, 0.5
MAX_SAMPLE_SIZE = 100_000


def sample_map(class_map: MapLike, count: int = 500, *, seed: int = 0) -> pd.DataFrame:
    """Draw a stratified random sample of a map's pixels, to be labelled for `assess_map`.

    Parameters
    ----------
    class_map : path-like or array-like of shape (rows, cols)
        A class map. In an array, 0 means unclassified. Such pixels are never drawn.
    count : int, default 500
        The number of pixels. Each class gets a share in proportion to its area, but at least 50,
        or half of an equal share if that is fewer.
    seed : int, default 0
        The seed of the sample.

    Returns
    -------
    pandas.DataFrame
        The ``row`` and ``col`` of each pixel, and its map coordinates if the map has them. The
        rows are in random order, and omit the mapped class so that it cannot bias the labelling.

    Raises
    ------
    InputError
        If `count` is below two for each class, or above 100,000 or the number of pixels.

    References
    ----------
    - Olofsson, Foody, Herold, Stehman, Woodcock and Wulder (2014). Good practices for estimating
      area and assessing accuracy of land change.

    Examples
    --------
    >>> import numpy as np
    >>> from lcr_tf.hyperspectral import sample_map
    >>> classes = np.repeat([1, 2], [9_900, 100]).reshape(100, 100)
    >>> points = sample_map(classes, count=400)
    >>> np.bincount(classes[points["row"], points["col"]]).tolist()
    [0, 350, 50]
    """
    validate_seed(seed)
    raster, rng = convert_to_map_raster(class_map), np.random.default_rng(seed)
    cumulative_counts = raster.count_pixels_by_row().cumsum(axis=0)
    pixel_counts, positions = cumulative_counts[-1], []
    for index, sample_size in enumerate(allocate_sample(pixel_counts, count)):
        ranks = rng.choice(pixel_counts[index], sample_size, replace=False)
        rows = np.searchsorted(cumulative_counts[:, index], ranks, side="right")
        for row, offset in zip(rows, ranks - cumulative_counts[rows, index], strict=True):
            # The offset is negative: it counts back from the row's last pixel of this class.
            positions.append((row, np.flatnonzero(raster.class_indices[row] == index)[offset]))
    rows, cols = rng.permutation(positions).T
    georeference = raster.grid.georeference
    coordinates = georeference.compute_coordinates(rows, cols) if georeference else {}
    return pd.DataFrame({"row": rows, "col": cols, **coordinates})


def allocate_sample(pixel_counts: np.ndarray, count: int) -> np.ndarray:
    """Divide `count` points among strata of these sizes, as `sample_map` describes."""
    min_count = int(np.minimum(pixel_counts, MIN_STRATUM_SIZE).sum())
    max_count = min(int(pixel_counts.sum()), MAX_SAMPLE_SIZE)
    if not min_count <= count <= max_count:
        raise InputError(
            f"`count` must be from {min_count:,} to {max_count:,} for a map of "
            f"{len(pixel_counts)} classes and {pixel_counts.sum():,} pixels, got {count:,}."
        )
    equal_share = int(MAX_EQUAL_FRACTION * count / len(pixel_counts))
    sizes = np.minimum(pixel_counts, np.clip(equal_share, MIN_STRATUM_SIZE, RARE_STRATUM_SIZE))
    for _ in range(count - sizes.sum()):
        sizes[np.argmin(sizes / pixel_counts)] += 1  # the stratum that is sampled most thinly
    return sizes


def convert_to_map_raster(class_map: MapLike) -> MapRaster:
    """Read `class_map` if it is a path, and wrap it if it is an array."""
    if isinstance(class_map, str | os.PathLike):
        return read_class_map(class_map)
    if isinstance(class_map, MapRaster):
        return class_map
    return MapRaster.from_array(np.asarray(class_map))

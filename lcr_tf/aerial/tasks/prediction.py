"""Prediction on new images, and on the tiles of a large scene."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import keras
import numpy as np
import pandas as pd

from lcr_tf.aerial.tasks.tagger import Tagger, convert_to_tagger
from lcr_tf.errors import InputError
from lcr_tf.io import ImageArray, ImageFiles, Images, Preprocessing, find_images
from lcr_tf.io.backup import check_output_path, write_with_backup
from lcr_tf.io.files import GEOTIFF_SUFFIXES, PathLike, wrap_read_errors
from lcr_tf.io.images.tiling import open_scene
from lcr_tf.io.labels.formats.tag_lists import join_tags
from lcr_tf.io.raster.formats.gdal import open_raster
from lcr_tf.option_names import convert_keywords_to_options

# A GeoTIFF is taken for a scene if it is more than MAX_TILES_PER_SIDE training images wide or
# high, each counted as at least MIN_REFERENCE_TILE_SIZE px. Both are conventions, not tuned.
MAX_TILES_PER_SIDE = 4
MIN_REFERENCE_TILE_SIZE = 256

log = logging.getLogger(__name__)


def predict(
    model: keras.Model | PathLike,
    images: PathLike | np.ndarray,
    *,
    bands: Sequence[int] | None = None,
    white: float | None = None,
) -> pd.DataFrame:
    """Predict the labels of images.

    Parameters
    ----------
    model : keras.Model, str or os.PathLike
        A `Tagger`, a built `LCRModel`, or the ``.keras`` file of either.
    images : str, os.PathLike or numpy.ndarray
        A directory, one image file, or an array of shape (n_images, height, width, n_bands).
    bands : sequence of int, optional
        The red, green and blue bands, numbered from 1. By default, those of training.
    white : float, optional
        The pixel value of white in images that are not uint8. By default, that of training.

    Returns
    -------
    pandas.DataFrame
        One row per image. The columns are ``image`` (its relative path, or its index in an array),
        ``labels`` (the predicted labels, joined by semicolons), and each label's probability.

    Raises
    ------
    InputError
        If there is no image, an image cannot be read, or the only image is a GeoTIFF that is much
        larger than the training images. Use `predict_map` for such a scene.

    Examples
    --------
    >>> from lcr_tf import aerial
    >>> from lcr_tf.datasets.samples import generate_images
    >>> images, labels = generate_images(60)
    >>> tagger = aerial.train(images[:50], labels[:50], backbone="tiny")
    >>> list(aerial.predict(tagger, images[50:]).columns[:4])
    ['image', 'labels', 'buildings', 'cars']
    """
    tagger = convert_to_tagger(model)
    preprocessing = tagger.card.preprocessing.apply_overrides(bands, white)
    return pd.concat(predict_in_blocks(tagger, images, preprocessing), ignore_index=True)


def predict_in_blocks(
    tagger: Tagger, images: PathLike | np.ndarray, preprocessing: Preprocessing
) -> Iterator[pd.DataFrame]:
    """Compute the table of `predict` block by block, in bounded memory.

    Parameters
    ----------
    tagger : Tagger
        The trained model.
    images : str, os.PathLike or numpy.ndarray
        A directory, one image file, or an array of shape (n_images, height, width, n_bands).
    preprocessing : Preprocessing
        How to read `images`.

    Yields
    ------
    pandas.DataFrame
        Consecutive rows of the table.
    """
    if isinstance(images, str | os.PathLike):
        root = Path(images)
        paths = [root] if root.is_file() else find_images(root)
        _check_image_extent(paths, tagger.card.tile)
        image_set: Images = ImageFiles(paths)
        image_names: Sequence[object] = [
            path.name if path == root else path.relative_to(root).as_posix() for path in paths
        ]
    else:
        image_set, image_names = ImageArray(images), range(len(images))
    if not image_names:
        raise InputError("`images` must hold at least one image, got 0.")
    label_names, offset = np.array(tagger.labels), 0
    for probabilities in tagger.iterate_probabilities(image_set, preprocessing):
        tags = [join_tags(label_names[row]) for row in tagger.decide(probabilities)]
        tag_table = pd.DataFrame(
            {"image": image_names[offset : offset + len(tags)], "labels": tags}
        )
        offset += len(tags)
        probability_table = pd.DataFrame(probabilities.astype(float).round(6), columns=label_names)
        yield pd.concat([tag_table, probability_table], axis=1)


def predict_map(
    model: keras.Model | PathLike,
    scene: PathLike,
    out: PathLike,
    *,
    tile: int | None = None,
    bands: Sequence[int] | None = None,
    white: float | None = None,
) -> int:
    """Predict the labels of each tile of a scene, and write them as a GeoTIFF.

    The output has the scene's georeference, one pixel per tile, and one band of probabilities per
    label. A tile in which fewer than half of the pixels are valid is NaN.

    Parameters
    ----------
    model : keras.Model, str or os.PathLike
        A `Tagger`, a built `LCRModel`, or the ``.keras`` file of either.
    scene : str or os.PathLike
        The raster to map.
    out : str or os.PathLike
        The GeoTIFF to write.
    tile : int, optional
        Side length of a tile, in the scene's pixels. By default, that of the training images.
    bands : sequence of int, optional
        The red, green and blue bands, numbered from 1. By default, those of training.
    white : float, optional
        The pixel value of white in images that are not uint8. By default, that of training.

    Returns
    -------
    int
        The number of tiles that were predicted.

    Raises
    ------
    InputError
        If `out` is `scene`, `tile` is out of range, or the scene has no valid tile.
    """
    tagger, scene, out = convert_to_tagger(model), Path(scene), Path(out)
    check_output_path(out, [scene])
    preprocessing = tagger.card.preprocessing.apply_overrides(bands, white)
    tile_size = tagger.card.tile if tile is None else tile
    with open_scene(scene, tile_size) as tiles:
        if not len(tiles):
            raise InputError(f"{scene} has no tile of {tile_size} px that is at least half valid.")
        probabilities = np.concatenate(list(tagger.iterate_probabilities(tiles, preprocessing)))
        note = convert_keywords_to_options(tagger.card.warning_text)
        metadata = {"tile": str(tile_size), "note": note}
        with write_with_backup(out) as staged_path:
            tiles.write_map(staged_path, probabilities, tagger.labels, metadata)
        return len(tiles)


def _check_image_extent(paths: list[Path], tile_size: int) -> None:
    """Raise for a single scene-sized GeoTIFF, and warn if the first of several paths is one.

    A scene that is resized to the network's input size gets meaningless labels.
    """
    path = paths[0]
    if path.suffix.lower() not in GEOTIFF_SUFFIXES:
        return
    with wrap_read_errors(path, "an image"), open_raster(path, as_image=True) as raster:
        height, width = raster.shape
    if max(height, width) > MAX_TILES_PER_SIDE * max(tile_size, MIN_REFERENCE_TILE_SIZE):
        message = (
            f"{path} is {width} × {height} px, and the model was trained on images of {tile_size} "
            "px. To map it in tiles, give this file and `out='map.tif'` (in Python, to "
            "`predict_map`)."
        )
        if len(paths) == 1:
            raise InputError(message)
        log.warning(message)

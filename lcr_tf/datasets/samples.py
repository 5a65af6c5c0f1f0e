"""Synthetic images and a synthetic cube. They exercise the code, and are no benchmark."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from lcr_tf.io.backup import name_backups_in_subdirectory, write_with_backup
from lcr_tf.io.tables.writer import write_table

IMAGE_SIZE = 32


class _Background(NamedTuple):
    colour: tuple[int, int, int]
    object_labels: tuple[str, ...]  # the objects that can occur on it


class _ObjectStyle(NamedTuple):
    colour: tuple[int, int, int]
    width: int
    height: int
    instance_count: int


# All labels are UCM's, so that LCR needs no word-vector file. The numbers in this module are
# illustrative, and are not fitted to real imagery.
_BACKGROUNDS = {
    "grass": _Background((96, 150, 70), ("trees", "buildings")),
    "pavement": _Background((125, 125, 130), ("cars", "buildings", "trees")),
    "sand": _Background((215, 195, 150), ("trees", "cars")),
    "water": _Background((45, 90, 150), ("ship", "dock")),
}
_OBJECT_STYLES = {
    "buildings": _ObjectStyle((175, 85, 65), 8, 8, 2),
    "cars": _ObjectStyle((235, 205, 40), 4, 2, 4),
    "dock": _ObjectStyle((125, 90, 50), 18, 2, 1),
    "ship": _ObjectStyle((240, 240, 240), 3, 8, 2),
    "trees": _ObjectStyle((25, 75, 35), 6, 6, 3),
}
_OBJECT_PROBABILITY = 0.6


def generate_images(count: int = 500, seed: int = 0) -> tuple[np.ndarray, pd.DataFrame]:
    """Generate schematic aerial images with correlated, noise-free labels.

    Each image has one background (grass, pavement, sand or water), and a random subset of the
    objects that occur on that background (buildings, cars, dock, ship or trees).

    Parameters
    ----------
    count : int, default 500
        The number of images, at least 1.
    seed : int, default 0
        The seed of the random number generator.

    Returns
    -------
    images : numpy.ndarray
        Shape (count, 32, 32, 3), uint8 RGB.
    labels : pandas.DataFrame
        Shape (count, 9), of dtype bool, in the format of `lcr_tf.io.read_labels`. The
        columns are sorted, and the index holds the names "generated0000", "generated0001" and so
        on.

    Examples
    --------
    >>> from lcr_tf.datasets.samples import generate_images
    >>> images, labels = generate_images(10)
    >>> images.shape, labels.shape
    ((10, 32, 32, 3), (10, 9))
    >>> list(labels.columns[:3])
    ['buildings', 'cars', 'dock']
    """
    rng = np.random.default_rng(seed)
    images, tag_lists = zip(*(_draw_scene(rng) for _ in range(count)), strict=True)
    labels = sorted([*_BACKGROUNDS, *_OBJECT_STYLES])
    names = pd.Index([f"generated{index:04}" for index in range(count)], name="image")
    label_matrix = [[label in tags for label in labels] for tags in tag_lists]
    return np.stack(images), pd.DataFrame(label_matrix, names, labels)


def _draw_scene(rng: np.random.Generator) -> tuple[np.ndarray, list[str]]:
    background_label = str(rng.choice(list(_BACKGROUNDS)))
    background = _BACKGROUNDS[background_label]
    object_labels = [
        label for label in background.object_labels if rng.random() < _OBJECT_PROBABILITY
    ]
    image = Image.new("RGB", (IMAGE_SIZE, IMAGE_SIZE), background.colour)
    canvas = ImageDraw.Draw(image)
    for label in object_labels:
        colour, width, height, instance_count = _OBJECT_STYLES[label]
        draw_shape = canvas.ellipse if label in ("trees", "ship") else canvas.rectangle
        corners = rng.integers(0, (IMAGE_SIZE - width, IMAGE_SIZE - height), (instance_count, 2))
        for x, y in corners.tolist():
            draw_shape((x, y, x + width, y + height), fill=colour)
    pixels = np.asarray(image) * rng.uniform(0.8, 1.15) + rng.normal(0, 8, (*image.size, 3))
    return pixels.clip(0, 255).astype(np.uint8), [background_label, *object_labels]


def generate_truth(size: int = 48, classes: int = 6, seed: int = 0) -> np.ndarray:
    """Generate a ground-truth raster of irregular regions.

    The regions are the Voronoi cells of ``6 * classes`` random points. Each class gets four of
    them, and the remaining third are unlabelled.

    Parameters
    ----------
    size : int, default 48
        The side of the square raster, in pixels.
    classes : int, default 6
        The number of classes, from 1 to 255. A small raster may not contain all of them.
    seed : int, default 0
        The seed of the random number generator.

    Returns
    -------
    numpy.ndarray
        Shape (size, size), uint8. It holds class codes from 1 to `classes`, and 0 for unlabelled.

    Examples
    --------
    >>> import numpy as np
    >>> from lcr_tf.datasets.samples import generate_truth
    >>> truth = generate_truth(size=24, classes=3)
    >>> truth.shape, np.unique(truth).tolist()
    ((24, 24), [0, 1, 2, 3])
    """
    centres = np.random.default_rng(seed).uniform(0, size, (6 * classes, 2))
    _, region_indices = KDTree(centres).query(np.moveaxis(np.indices((size, size)), 0, -1))
    return np.where(region_indices < 4 * classes, region_indices % classes + 1, 0).astype(np.uint8)


def generate_cube(truth: np.ndarray, bands: int = 40, seed: int = 0) -> np.ndarray:
    """Generate a hyperspectral cube for a ground-truth raster.

    A pixel is the sum of a common spectrum, a class offset and a random combination of eight
    smooth curves of its class, multiplied by a random brightness, plus Gaussian noise. The classes
    overlap, so accuracy increases with the number of labelled pixels.

    Parameters
    ----------
    truth : numpy.ndarray
        Shape (rows, cols), with class codes. Every distinct value, including 0, gets its own
        distribution of spectra.
    bands : int, default 40
        The number of spectral bands, at least 2.
    seed : int, default 0
        The seed of the random number generator.

    Returns
    -------
    numpy.ndarray
        Shape (rows, cols, bands), int16.

    Examples
    --------
    >>> from lcr_tf.datasets.samples import generate_cube, generate_truth
    >>> cube = generate_cube(generate_truth(size=24), bands=16)
    >>> cube.shape, cube.dtype.name
    ((24, 24, 16), 'int16')
    """
    rng = np.random.default_rng(seed)

    def draw_smooth_curves(*shape: int) -> np.ndarray:
        curves = gaussian_filter1d(rng.normal(size=(*shape, bands)), bands / 16)
        return curves / curves.std(axis=-1, keepdims=True)

    class_indices = np.unique(truth, return_inverse=True)[1].reshape(truth.shape)
    common_spectrum = 3000 + 500 * draw_smooth_curves()
    cube = np.empty((*truth.shape, bands), np.int16)
    for class_index in range(class_indices.max() + 1):
        class_mask = class_indices == class_index
        pixel_count = int(class_mask.sum())
        variation = rng.normal(size=(pixel_count, 8)) @ draw_smooth_curves(8)
        spectra = common_spectrum + 160 * draw_smooth_curves() + 70 * variation
        brightness = rng.uniform(0.85, 1.15, (pixel_count, 1))
        cube[class_mask] = spectra * brightness + rng.normal(0, 90, spectra.shape)
    return cube


def get_sample_paths(directory: Path) -> dict[str, Path]:
    """Return the paths, by role, that `write_samples` writes in `directory`."""
    names = {"images": "images", "labels": "labels.csv", "cube": "cube.npy", "truth": "truth.npy"}
    return {role: directory / name for role, name in names.items()}


def write_samples(directory: Path) -> dict[str, Path]:
    """Generate the default samples, and write them in formats that the commands read.

    Parameters
    ----------
    directory : pathlib.Path
        The output directory, which is created if necessary. If it has samples that were edited,
        they are first moved to ``earlier/N`` in it.

    Returns
    -------
    dict of str to pathlib.Path
        The paths of "images" (a directory of PNG files), "labels" (CSV), and "cube" and "truth"
        (``.npy``).
    """
    paths = get_sample_paths(directory)
    images, labels = generate_images()
    truth = generate_truth()
    with write_with_backup(paths["labels"], naming=name_backups_in_subdirectory) as staged_path:
        staged_paths = get_sample_paths(staged_path.parent)
        staged_paths["images"].mkdir()
        for name, pixels in zip(labels.index, images, strict=True):
            Image.fromarray(pixels).save(staged_paths["images"] / f"{name}.png")
        write_table(labels.astype(int).reset_index(), staged_paths["labels"])
        np.save(staged_paths["cube"], generate_cube(truth))
        np.save(staged_paths["truth"], truth)
    return paths

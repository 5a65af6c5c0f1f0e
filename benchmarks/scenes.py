"""The real scenes, a simulation of partial labelling, and generated mosaics of real spectra."""

import numpy as np
from scipy.spatial import KDTree

from lcr_tf.datasets import locate
from lcr_tf.datasets.ksc import load_ksc
from lcr_tf.hyperspectral import LabelledPixels, labelled_pixels
from lcr_tf.hyperspectral.classifiers.registry import METHODS
from lcr_tf.hyperspectral.classifiers.trainer import ClassifierTrainer
from lcr_tf.io import Truth


def load_real_scenes() -> dict[str, LabelledPixels]:
    """Load the labelled pixels of ten-class KSC and of Indian Pines, by data set name."""
    pines_paths = locate("indian-pines")
    return {
        "ksc-10": labelled_pixels(*load_ksc("ksc-10")),
        "indian-pines": labelled_pixels(pines_paths["cube"], pines_paths["truth"]),
    }


class LabellingSimulation:
    """Simulate a user who has only some of the labels. All indices refer to `pixels`."""

    def __init__(self, pixels: LabelledPixels) -> None:
        assert pixels.scene
        self.pixels, self.cube = pixels, pixels.scene.cube
        # A table of spectra has no positions, so its ground truth addresses the table's rows.
        self.positions = (
            np.argwhere(pixels.scene.valid) if pixels.positions is None else pixels.positions
        )
        self._trainer = ClassifierTrainer(METHODS["auto"], pixels)

    def select_ground_truth(self, indices: np.ndarray) -> Truth:
        """Return the ground truth of the pixels at `indices` only."""
        rows, cols = self.positions[indices].T
        return Truth(rows, cols, self.pixels.classes[indices])

    def compute_accuracy(
        self, train_indices: np.ndarray, test_indices: np.ndarray, seed: int
    ) -> float:
        """Fit the `auto` method at `train_indices`, and return its accuracy at `test_indices`."""
        classifier = self._trainer.fit(train_indices, seed)
        return classifier.score(
            self._trainer.features[test_indices], self.pixels.classes[test_indices]
        )


def generate_mosaic(
    pixels: LabelledPixels, height: int, width: int, label_count: int = 1000
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Generate a scene of Voronoi fields, each filled with noisy real spectra of one class.

    Return the int16 cube, its full ground truth, and a raster of about `label_count` labels.
    """
    rng, class_indices = np.random.default_rng(0), np.unique(pixels.classes, return_inverse=True)[1]
    centres = rng.random((height * width // 2500, 2)) * (height, width)
    field_ids = KDTree(centres).query(np.moveaxis(np.indices((height, width)), 0, -1))[1]
    class_raster = rng.choice(class_indices, len(centres))[field_ids]
    spectra = (4000 * pixels.spectra).astype(np.int16)
    cube = np.empty((height, width, spectra.shape[1]), np.int16)
    for class_index in np.unique(class_indices):
        mask = class_raster == class_index
        sample = spectra[rng.choice(np.flatnonzero(class_indices == class_index), np.sum(mask))]
        cube[mask] = sample + rng.integers(-12, 13, sample.shape, np.int16)
    ground_truth = (class_raster + 1).astype(np.uint8)
    label_mask = rng.random(ground_truth.shape) < label_count / ground_truth.size
    return cube, ground_truth, ground_truth * label_mask

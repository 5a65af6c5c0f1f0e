"""Random train, validation and test splits that keep duplicate images together."""

import hashlib
from typing import NamedTuple

import numpy as np
import pandas as pd

from lcr_tf.errors import InputError

# The fractions of Hua et al.: 72% train, 8% validation and 20% test.
TEST_FRACTION = 0.2
VALIDATION_FRACTION = 0.1  # of the images outside the test set
MIN_IMAGES = 5


class Split(NamedTuple):
    """A partition of the images.

    Attributes
    ----------
    train, validation, test : numpy.ndarray of int
        The sorted image indices of each subset.
    """

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def compute_duplicate_group_ids(images: np.ndarray) -> np.ndarray:
    """Assign the same group ID to images whose bytes are identical.

    Parameters
    ----------
    images : numpy.ndarray of shape (n_images, ...)
        Images or feature vectors.

    Returns
    -------
    numpy.ndarray of int, shape (n_images,)
        Consecutive IDs from 0, in order of first appearance.
    """
    hashes = [hashlib.sha256(image.tobytes()).hexdigest() for image in images]
    return pd.factorize(np.array(hashes))[0]


def split_images(group_ids: np.ndarray, rng: np.random.Generator) -> Split:
    """Split duplicate groups at random, so that no duplicate of a test image is trained on.

    Parameters
    ----------
    group_ids : numpy.ndarray of int, shape (n_images,)
        The result of `compute_duplicate_group_ids`.
    rng : numpy.random.Generator
        The source of the permutation.

    Returns
    -------
    Split
        The images of 72%, 8% and 20% of the groups, with at least one validation group.

    Raises
    ------
    InputError
        If there are fewer than `MIN_IMAGES` groups.
    """
    group_count, ranks = _shuffle_groups(group_ids, rng, "A sweep")
    test_count = round(TEST_FRACTION * group_count)
    held_out_count = test_count + _count_validation_groups(group_count - test_count)
    return Split(
        train=np.flatnonzero(ranks >= held_out_count),
        validation=np.flatnonzero((ranks >= test_count) & (ranks < held_out_count)),
        test=np.flatnonzero(ranks < test_count),
    )


def draw_validation_mask(group_ids: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw a validation set for training without a test set.

    Parameters
    ----------
    group_ids : numpy.ndarray of int, shape (n_images,)
        The result of `compute_duplicate_group_ids`.
    rng : numpy.random.Generator
        The source of the permutation.

    Returns
    -------
    numpy.ndarray of bool, shape (n_images,)
        True for the images of 10% of the groups, and of at least one group.

    Raises
    ------
    InputError
        If there are fewer than `MIN_IMAGES` groups.
    """
    group_count, ranks = _shuffle_groups(group_ids, rng, "Training")
    return ranks < _count_validation_groups(group_count)


def _shuffle_groups(
    group_ids: np.ndarray, rng: np.random.Generator, task_name: str
) -> tuple[int, np.ndarray]:
    """Return the number of groups, and the rank of each image's group in a random order."""
    group_count = int(group_ids.max(initial=-1)) + 1
    if group_count < MIN_IMAGES:
        raise InputError(
            f"{task_name} needs at least {MIN_IMAGES} different images, got {group_count}."
        )
    return group_count, rng.permutation(group_count)[group_ids]


def _count_validation_groups(group_count: int) -> int:
    return max(1, round(VALIDATION_FRACTION * group_count))

"""Random folds and samples of pixels, for classes of any size down to one pixel."""

import numpy as np

# The indices of the training pixels and of the held-out pixels.
type Fold = tuple[np.ndarray, np.ndarray]


def draw_ranks_in_class(class_indices: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rank the pixels of each class in a random order.

    Parameters
    ----------
    class_indices : ndarray of shape (n_pixels,)
        The class of each pixel, from 0.
    rng : numpy.random.Generator
        Source of the order.

    Returns
    -------
    ndarray of shape (n_pixels,)
        The rank of each pixel within its class, from 0.
    """
    pixel_count, class_sizes = len(class_indices), np.bincount(class_indices)
    permutation = rng.permutation(pixel_count)
    order = permutation[np.argsort(class_indices[permutation], kind="stable")]
    class_offsets = np.cumsum(class_sizes) - class_sizes
    ranks = np.empty(pixel_count, int)
    ranks[order] = np.arange(pixel_count) - np.repeat(class_offsets, class_sizes)
    return ranks


def draw_stratified_folds(
    class_indices: np.ndarray, fold_count: int, rng: np.random.Generator
) -> list[Fold]:
    """Draw stratified cross-validation folds whose training sets contain every class.

    Parameters
    ----------
    class_indices : ndarray of shape (n_pixels,)
        The class of each pixel, from 0.
    fold_count : int
        Maximum number of folds. A fold with no held-out pixel is omitted.
    rng : numpy.random.Generator
        Source of the assignment to folds.

    Returns
    -------
    list of (ndarray, ndarray)
        The training and held-out indices of each fold. The only pixel of a class is never held
        out, so the list is empty if every class has one pixel.
    """
    fold_ids = (draw_ranks_in_class(class_indices, rng) + class_indices) % fold_count
    fold_ids[np.bincount(class_indices)[class_indices] < 2] = -1
    return [
        (np.flatnonzero(fold_ids != fold_id), np.flatnonzero(fold_ids == fold_id))
        for fold_id in np.unique(fold_ids[fold_ids >= 0])
    ]


def draw_stratified_sample(
    class_indices: np.ndarray, sample_size: int, rng: np.random.Generator, min_per_class: int = 1
) -> np.ndarray:
    """Sample pixels without replacement, in proportion to the class sizes.

    Parameters
    ----------
    class_indices : ndarray of shape (n_pixels,)
        The class of each pixel, from 0.
    sample_size : int
        Target number of pixels. Each class's quota is rounded up, so the sample can be larger.
    rng : numpy.random.Generator
        Source of the sample.
    min_per_class : int, default=1
        Minimum quota of a class. A class that is smaller than its quota is included whole.

    Returns
    -------
    ndarray
        The sampled indices, in ascending order.
    """
    class_sizes = np.bincount(class_indices)
    quotas = np.ceil(class_sizes * sample_size / len(class_indices)).clip(min=min_per_class)
    return np.flatnonzero(draw_ranks_in_class(class_indices, rng) < quotas[class_indices])


def draw_pixels(mask: np.ndarray, sample_size: int, rng: np.random.Generator) -> np.ndarray:
    """Sample pixel positions from a mask, uniformly and without replacement.

    Parameters
    ----------
    mask : ndarray of shape (n_rows, n_columns)
        True for the pixels that may be sampled.
    sample_size : int
        Maximum number of pixels.
    rng : numpy.random.Generator
        Source of the sample.

    Returns
    -------
    ndarray of shape (n_sampled, 2)
        The (row, column) of each sampled pixel, in row-major order.
    """
    flat_indices = np.flatnonzero(mask)
    if len(flat_indices) > sample_size:
        flat_indices = np.sort(rng.choice(flat_indices, sample_size, replace=False))
    return np.column_stack(np.divmod(flat_indices, mask.shape[1]))


def split_indices_by_group(group_ids: np.ndarray) -> list[np.ndarray]:
    """Split the indices of an array by its values.

    Parameters
    ----------
    group_ids : ndarray of shape (n_pixels,)
        The integer group ID of each pixel.

    Returns
    -------
    list of ndarray
        The ascending indices of each group that occurs, in ascending order of ID.
    """
    order = np.argsort(group_ids, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(group_ids[order])) + 1)

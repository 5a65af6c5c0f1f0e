"""Selection of a diverse batch of samples to label, on NumPy arrays."""

import numpy as np


def select_batch(
    acquisition_scores: np.ndarray,
    embeddings: np.ndarray,
    batch_size: int,
    *,
    relative_length_scale: float,
    positions: np.ndarray | None = None,
    spatial_length_scale: float = 0.0,
) -> list[int]:
    """Select samples greedily by score, with a penalty for similarity to earlier selections.

    After each selection, every score is multiplied by `compute_diversity_weights` of the sample's
    distance to the selected one: in embedding space and, optionally, in physical space.

    Parameters
    ----------
    acquisition_scores : ndarray of shape (n_samples,)
        The non-negative utility of labelling each sample.
    embeddings : ndarray of shape (n_samples, n_features)
        Feature vectors whose Euclidean distances measure dissimilarity.
    batch_size : int
        The number of samples to select, or all of them if there are fewer.
    relative_length_scale : float
        The length scale in embedding space, as a multiple of the root mean square distance of
        the embeddings from their mean.
    positions : ndarray of shape (n_samples, n_dimensions), optional
        Spatial coordinates. By default there is no spatial penalty.
    spatial_length_scale : float, default 0.0
        The length scale in the unit of `positions`. 0 disables the spatial penalty.

    Returns
    -------
    list of int
        Distinct sample indices, in the order of selection.
    """
    log_scores = np.log(acquisition_scores + 1e-12)
    centred = (embeddings - embeddings.mean(axis=0)).astype(np.float32)
    squared_norms = np.square(centred).sum(axis=1)
    length_scale = relative_length_scale * np.sqrt(squared_norms.mean()) or 1.0
    selected_indices = []
    for _ in range(min(batch_size, len(log_scores))):
        index = int(log_scores.argmax())
        selected_indices.append(index)
        squared_distances = squared_norms + squared_norms[index] - 2 * (centred @ centred[index])
        log_scores += np.log(compute_diversity_weights(squared_distances, length_scale))
        if positions is not None and spatial_length_scale:
            squared_distances = np.square(positions - positions[index]).sum(axis=1)
            log_scores += np.log(compute_diversity_weights(squared_distances, spatial_length_scale))
        log_scores[index] = -np.inf
    return selected_indices


def compute_diversity_weights(squared_distances: np.ndarray, length_scale: float) -> np.ndarray:
    """Compute ``1 - exp(-squared_distances / length_scale**2)``, clipped to [1e-6, 1].

    Parameters
    ----------
    squared_distances : ndarray
        Squared Euclidean distances.
    length_scale : float
        The distance at which the weight is 1 − 1/e. It must be positive.

    Returns
    -------
    ndarray
        A weight for each distance. The lower limit keeps its logarithm finite.
    """
    return (1 - np.exp(-(squared_distances / length_scale**2).clip(max=50))).clip(min=1e-6)

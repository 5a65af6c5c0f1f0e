"""The graph of divergences between classes and its maximum cut, for the hierarchical SVM."""

import numpy as np

# A limit on time and memory: 16 nodes have 32,767 cuts.
MAX_EXHAUSTIVE_NODES = 16


def fit_shrunk_gaussians(
    spectra: np.ndarray, class_indices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a Gaussian to each class, with its covariance shrunk towards a multiple of the identity.

    The prior has the pooled within-class variance and the weight of one pixel per band, so the
    covariance is invertible even for a class of one pixel.

    Parameters
    ----------
    spectra : ndarray of shape (n_pixels, n_bands)
        Training spectra.
    class_indices : ndarray of shape (n_pixels,)
        The class of each pixel, from 0. Every class must occur.

    Returns
    -------
    means : ndarray of shape (n_classes, n_bands)
        The class means.
    covariances : ndarray of shape (n_classes, n_bands, n_bands)
        The shrunk class covariances.
    """
    band_count = spectra.shape[1]
    class_masks = [class_indices == index for index in range(class_indices.max() + 1)]
    means = np.array([spectra[mask].mean(axis=0) for mask in class_masks])
    centred = spectra - means[class_indices]
    pooled_variance = max(np.mean(centred**2), 1e-6 * spectra.var(axis=0).mean()) or 1.0
    prior_scatter = band_count * pooled_variance * np.eye(band_count)
    covariances = [
        (deviations.T @ deviations + prior_scatter) / (len(deviations) + band_count)
        for deviations in (centred[mask] for mask in class_masks)
    ]
    return means, np.array(covariances)


def compute_symmetric_divergences(means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """Compute the symmetric Kullback-Leibler divergence between each pair of Gaussians.

    Parameters
    ----------
    means : ndarray of shape (n_classes, n_bands)
        The means.
    covariances : ndarray of shape (n_classes, n_bands, n_bands)
        The positive definite covariances.

    Returns
    -------
    ndarray of shape (n_classes, n_classes)
        KL(i ‖ j) + KL(j ‖ i), with a zero diagonal.
    """
    class_count, band_count = means.shape
    precisions = np.linalg.inv(covariances)
    traces = precisions.reshape(class_count, -1) @ covariances.reshape(class_count, -1).T
    differences = means[np.newaxis] - means[:, np.newaxis]
    # The log-determinants are omitted, since they cancel in the sum of both directions.
    directed = traces - band_count + np.sum((differences @ precisions) * differences, axis=-1)
    return np.maximum(directed + directed.T, 0) / 2 * (1 - np.eye(class_count))


def find_maximum_cut(weights: np.ndarray) -> np.ndarray:
    """Divide a graph into two non-empty sets of nodes with the most weight between them.

    The search is exhaustive up to 16 nodes. For more, it returns the best result of a local
    search from each single node.

    Parameters
    ----------
    weights : ndarray of shape (n_nodes, n_nodes)
        Symmetric non-negative edge weights with a zero diagonal, for at least two nodes.

    Returns
    -------
    ndarray of shape (n_nodes,)
        True for the nodes of one set, and False for those of the other.
    """
    node_count = len(weights)
    if node_count <= MAX_EXHAUSTIVE_NODES:
        bit_patterns = np.arange(1, 2 ** (node_count - 1))[:, np.newaxis]
        cuts = (bit_patterns >> np.arange(node_count) & 1).astype(bool)
    else:
        cuts = np.array([_improve_cut(weights, cut) for cut in np.eye(node_count, dtype=bool)])
    return cuts[np.argmax(np.sum((cuts @ weights) * ~cuts, axis=1))]


def _improve_cut(weights: np.ndarray, initial_cut: np.ndarray) -> np.ndarray:
    """Move the node with the largest gain to the other set, until no move increases the cut."""
    signs = np.where(initial_cut, 1.0, -1.0)
    tolerance = 1e-9 * weights.max()
    while (gains := signs * (weights @ signs)).max() > tolerance:
        signs[gains.argmax()] *= -1
    return signs > 0

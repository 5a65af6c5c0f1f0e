"""The label correlation matrix A of Hua et al., Eq. 1 to 3."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from lcr_tf.errors import InputError
from lcr_tf.validation import check_choice


def dot_similarity(vectors: np.ndarray) -> np.ndarray:
    """Compute Eq. 2, xᵢᵀxⱼ, for every pair of rows of `vectors`."""
    return vectors @ vectors.T


def euclidean_similarity(vectors: np.ndarray) -> np.ndarray:
    """Compute Eq. 3, exp(−‖xᵢ − xⱼ‖₂), for every pair of rows of `vectors`."""
    return np.exp(-cdist(vectors, vectors))


MEASURES = {"dot": dot_similarity, "euclid": euclidean_similarity}
NORMALIZATIONS = ("all", "off-diagonal")


def correlation_matrix(
    vectors: ArrayLike | Mapping[str, ArrayLike], measure: str = "dot", normalization: str = "all"
) -> np.ndarray:
    """Compute the label correlation matrix A: pairwise similarities, min-max scaled to [0, 1].

    Parameters
    ----------
    vectors : array-like of shape (n_labels, n_dimensions), or mapping of str to array-like
        One word vector per label, as `label_vectors` returns. A mapping is read in its order.
    measure : {"dot", "euclid"}, default "dot"
        The similarity: the dot product (Eq. 2), or exp(−distance) (Eq. 3).
    normalization : {"all", "off-diagonal"}, default "all"
        The entries over which the minimum and maximum are taken. With "off-diagonal", the
        diagonal is set to 1.

    Returns
    -------
    numpy.ndarray of shape (n_labels, n_labels)
        The symmetric matrix A.

    Raises
    ------
    InputError
        If there are fewer than 2 vectors, a value is not finite, or a choice is invalid.

    References
    ----------
    - Hua, Lobry, Mou, Tuia and Zhu (2020). Learning multi-label aerial image classification under
      label noise: a regularization approach using word embeddings.

    Examples
    --------
    >>> from lcr_tf.aerial import correlation_matrix
    >>> correlation_matrix([[3, 0], [0, 4], [3, 4]])
    array([[0.36, 0.  , 0.36],
           [0.  , 0.64, 0.64],
           [0.36, 0.64, 1.  ]])
    """
    check_choice("measure", measure, MEASURES)
    check_choice("normalization", normalization, NORMALIZATIONS)
    rows = np.asarray(list(vectors.values()) if isinstance(vectors, Mapping) else vectors, float)
    if rows.ndim != 2 or len(rows) < 2:
        raise InputError(
            "A correlation matrix needs one vector for each of 2 or more labels, "
            f"got an array of shape {rows.shape}."
        )
    if not np.isfinite(rows).all():
        raise InputError("`vectors` must be finite, got NaN or infinity.")
    similarity = MEASURES[measure](rows)
    scaled_mask = ~np.eye(len(rows), dtype=bool) | (normalization == "all")
    minimum, maximum = similarity[scaled_mask].min(), similarity[scaled_mask].max()
    return np.where(scaled_mask, (similarity - minimum) / ((maximum - minimum) or 1), 1)

"""Two RBF kernels on image features, both fitted without labels."""

from typing import Any

import keras
import numpy as np
import scipy.linalg
from keras import ops
from sklearn.utils.extmath import randomized_svd

# These values belong to the robust recipe's design, which was chosen on UCM with injected noise.
DETAIL_GAMMA, SCENE_GAMMA = 0.5, 1.5  # γ of the kernels without and with the projection
MAX_COMPONENTS, IMAGES_PER_COMPONENT = 384, 4  # limits on the projection's dimension
MAX_NEIGHBOURS, IMAGES_PER_NEIGHBOUR = 10, 20  # limits on the neighbourhood size
SHRINKAGE = 0.1  # of the neighbour covariance, as a fraction of its mean eigenvalue


@keras.saving.register_keras_serializable("lcr_tf")
class Similarity(keras.layers.Layer):
    """Compute exp(−γ‖x − z‖²) between each embedded input x and each embedded landmark z.

    Parameters
    ----------
    count : int
        The number of landmarks.
    gamma : float
        The kernel coefficient γ.
    components : int or None
        The output dimension of the projection in `embed_features`, or None for no projection.
    **kwargs
        Passed to `keras.layers.Layer`. The layer is always float32 and not trainable.
    """

    def __init__(self, count: int, gamma: float, components: int | None, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32", "trainable": False})
        self.count, self.gamma, self.components = count, gamma, components

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        """Create the weights, which `learn_similarities` or a saved model then assigns."""
        feature_count = input_shape[-1]
        self.mean = self.add_weight((feature_count,), "zeros", name="mean")
        self.scale = self.add_weight((feature_count,), "ones", name="scale")
        if self.components:
            projection_shape = (feature_count, self.components)
            self.projection = self.add_weight(projection_shape, "zeros", name="projection")
        landmarks_shape = (self.components or feature_count, self.count)
        self.landmarks = self.add_weight(landmarks_shape, "zeros", name="landmarks")

    def embed_features(self, features: Any) -> Any:
        """Standardize `features`, project them, and normalize each row to unit length."""
        points = (ops.cast(features, "float32") - self.mean) * self.scale
        return ops.normalize(ops.matmul(points, self.projection) if self.components else points)

    def call(self, features: Any) -> Any:
        """Map (n_images, n_features) `features` to (n_images, n_landmarks) kernel values."""
        cosines = ops.matmul(self.embed_features(features), self.landmarks)
        return ops.exp(2 * self.gamma * (cosines - 1))

    def get_config(self) -> dict[str, Any]:
        """Return the constructor's arguments, for serialization."""
        config = {"count": self.count, "gamma": self.gamma, "components": self.components}
        return super().get_config() | config


def learn_similarities(landmarks: np.ndarray) -> list[Similarity]:
    """Fit the detail kernel and the scene kernel.

    The detail kernel uses all features, and is more accurate at low noise rates. The scene kernel
    uses `compute_scene_projection`, and averages over more images, which suits high noise rates.

    Parameters
    ----------
    landmarks : numpy.ndarray of shape (n_landmarks, n_features)
        The features of the landmark images.

    Returns
    -------
    list of Similarity
        The detail kernel, then the scene kernel.
    """
    detail_kernel = _fit_similarity(landmarks, DETAIL_GAMMA, None)
    projection = compute_scene_projection(ops.convert_to_numpy(detail_kernel.landmarks).T)
    return [detail_kernel, _fit_similarity(landmarks, SCENE_GAMMA, projection)]


def compute_scene_projection(points: np.ndarray) -> np.ndarray:
    """Compute a projection that amplifies the directions in which nearest neighbours differ least.

    After a truncated SVD, it solves Cv = sWv, where C is the second moment of the points and W is
    that of the differences between neighbours, and scales v by √s. This is linear discriminant
    analysis with neighbourhoods as classes, a variant of locality preserving projections.

    Parameters
    ----------
    points : numpy.ndarray of shape (n_points, n_features)
        Standardized features, with rows of unit length.

    Returns
    -------
    numpy.ndarray of shape (n_features, n_components)
        The projection matrix.

    References
    ----------
    - He and Niyogi (2003). Locality preserving projections.
    """
    point_count, feature_count = points.shape
    rank = min(MAX_COMPONENTS, feature_count, max(1, point_count // IMAGES_PER_COMPONENT))
    basis = randomized_svd(points, rank, n_iter=2, random_state=0)[2].T
    cosines = points @ points.T
    np.fill_diagonal(cosines, -np.inf)
    neighbour_count = min(MAX_NEIGHBOURS, max(1, point_count // IMAGES_PER_NEIGHBOUR))
    neighbours = np.argpartition(-cosines, neighbour_count - 1, axis=1)[:, :neighbour_count]
    reduced = points @ basis
    differences = (reduced[:, None] - reduced[neighbours]).reshape(-1, rank)
    within_scatter = (differences.T @ differences / len(differences)).astype(float)
    within_scatter += (SHRINKAGE * np.trace(within_scatter) / rank + 1e-9) * np.eye(rank)
    eigenvalues, eigenvectors = scipy.linalg.eigh(reduced.T @ reduced / point_count, within_scatter)
    return basis @ (eigenvectors * np.sqrt(eigenvalues.clip(0)))


def _fit_similarity(
    landmarks: np.ndarray, gamma: float, projection: np.ndarray | None
) -> Similarity:
    landmarks = landmarks.astype(np.float32)
    layer = Similarity(len(landmarks), gamma, None if projection is None else projection.shape[1])
    layer.build(landmarks.shape)
    std = landmarks.std(axis=0)
    layer.mean.assign(landmarks.mean(axis=0))
    # The lower bound keeps standardization from amplifying the noise of a near-constant feature.
    layer.scale.assign(1 / np.maximum(std, 0.1 * std.mean() + 1e-12))
    if projection is not None:
        layer.projection.assign(projection.astype(np.float32))
    layer.landmarks.assign(ops.transpose(layer.embed_features(landmarks)))
    return layer

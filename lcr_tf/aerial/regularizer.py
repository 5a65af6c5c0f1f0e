"""Label correlation regularization: Eq. 5 to 7 of Hua et al."""

from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import ArrayLike

from lcr_tf.aerial.metrics import THRESHOLD
from lcr_tf.errors import InputError
from lcr_tf.validation import check_choice


def row_distances(probabilities: Any, correlation: Any) -> Any:
    """Compute the distance in Eq. 5, √Σⱼ≠ᵢ (ŷⱼ − Aᵢⱼ)², for every image and every label i.

    Parameters
    ----------
    probabilities : tensor of shape (n_images, n_labels)
        The predictions ŷ.
    correlation : tensor of shape (n_labels, n_labels)
        The matrix A.

    Returns
    -------
    tensor of shape (n_images, n_labels)
        The distances. The gradient of a zero distance is 0.
    """
    differences = ops.expand_dims(probabilities, -2) - correlation
    off_diagonal = 1 - ops.eye(correlation.shape[0], dtype=differences.dtype)
    squared_distances = ops.sum(differences * differences * off_diagonal, axis=-1)
    # The inner `where` keeps the infinite derivative of the square root at 0 out of the gradient.
    is_positive = squared_distances > 0
    return ops.where(is_positive, ops.sqrt(ops.where(is_positive, squared_distances, 1)), 0)


def mean_over_positives(distances: Any, mask: Any) -> Any:
    """Compute Eq. 5: each image's mean of `distances` where `mask` is 1, or 0 if it never is."""
    return ops.sum(mask * distances, axis=-1) / ops.maximum(ops.sum(mask, axis=-1), 1)


def mean_over_rows(distances: Any, mask: Any) -> Any:
    """Compute Eq. 6: each image's mean of `mask * distances` over all labels."""
    return ops.mean(mask * distances, axis=-1)


REDUCTIONS = {"rows": mean_over_rows, "positives": mean_over_positives}


@keras.saving.register_keras_serializable("lcr_tf")
class LabelCorrelationRegularizer(keras.layers.Layer):
    """Return probabilities unchanged, and add α · L_LCR to the model's loss (Eq. 7).

    For each label with a probability above 0.5, L_LCR penalizes the distance between the other
    labels' probabilities and that label's row of `correlation`.

    Parameters
    ----------
    correlation : array-like of shape (n_labels, n_labels)
        The matrix A, as `correlation_matrix` returns.
    alpha : float, default 1.0
        The non-negative weight α of the loss.
    reduction : {"rows", "positives"}, default "rows"
        Average the distances over all labels (Eq. 6), or over the predicted positives (Eq. 5).
    **kwargs
        Passed to `keras.layers.Layer`. `dtype` defaults to float32, even under mixed precision.

    Raises
    ------
    InputError
        If `correlation` is not square and finite, or `alpha` or `reduction` is invalid.

    References
    ----------
    - Hua, Lobry, Mou, Tuia and Zhu (2020). Learning multi-label aerial image classification under
      label noise: a regularization approach using word embeddings.

    Examples
    --------
    >>> import numpy as np
    >>> from lcr_tf.aerial import LabelCorrelationRegularizer
    >>> layer = LabelCorrelationRegularizer([[1, 0.75], [0.75, 1]])
    >>> probabilities = layer(np.array([[0.9, 0.25]], "float32"))
    >>> round(float(layer.losses[0]), 4)
    0.25
    """

    def __init__(
        self, correlation: ArrayLike, alpha: float = 1.0, reduction: str = "rows", **kwargs: Any
    ) -> None:
        kwargs.setdefault("dtype", "float32")
        super().__init__(**kwargs)
        check_choice("reduction", reduction, REDUCTIONS)
        matrix = np.array(correlation, float)
        if matrix.ndim != 2 or len(matrix) != matrix.shape[1]:
            raise InputError(f"`correlation` must be a square matrix, got shape {matrix.shape}.")
        if not np.isfinite(matrix).all():
            raise InputError("`correlation` must be finite, got NaN or infinity.")
        if not 0 <= alpha < np.inf:
            raise InputError(f"`alpha` must be finite and >= 0, got {alpha}.")
        self.correlation = matrix
        self.alpha = float(alpha)
        self.reduction = reduction
        self.input_spec = keras.InputSpec(axes={-1: len(matrix)})

    def compute_penalty(self, probabilities: Any) -> Any:
        """Compute L_LCR of each image, without the weight α.

        Parameters
        ----------
        probabilities : tensor of shape (n_images, n_labels)
            The predictions ŷ.

        Returns
        -------
        tensor of shape (n_images,)
            The penalties.
        """
        correlation = ops.convert_to_tensor(self.correlation, self.compute_dtype)
        mask = ops.cast(probabilities > THRESHOLD, self.compute_dtype)  # has no gradient
        return REDUCTIONS[self.reduction](row_distances(probabilities, correlation), mask)

    def call(self, probabilities: Any) -> Any:
        """Add α times the batch's mean penalty to the loss.

        Parameters
        ----------
        probabilities : tensor of shape (n_images, n_labels)
            The predictions ŷ.

        Returns
        -------
        tensor of shape (n_images, n_labels)
            The input, unchanged.
        """
        self.add_loss(self.alpha * ops.mean(self.compute_penalty(probabilities)))
        return probabilities

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        """Return `input_shape` unchanged."""
        return input_shape

    def get_config(self) -> dict[str, Any]:
        """Return the constructor's arguments, for serialization."""
        return super().get_config() | {
            "correlation": self.correlation.tolist(),
            "alpha": self.alpha,
            "reduction": self.reduction,
        }

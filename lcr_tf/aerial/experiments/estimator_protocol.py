"""The interface between the noise sweep and the estimators that it compares."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np


class SweepEstimator(Protocol):
    """Describe the members of an estimator that the noise sweep uses.

    Only `fit` and `predict_proba` are required. The sweep looks up each other member with
    ``getattr``, so a wrapper that forwards attributes behaves like the estimator that it wraps.
    """

    @property
    def required_image_size(self) -> int:
        """Optional. The side length in pixels at which to read image files for this estimator."""

    def fit(self, images: np.ndarray, labels: np.ndarray) -> object:
        """Train on images, and on noisy labels of shape (n_images, n_labels).

        If the signature names `validation`, `seed` or `workdir`, they are passed as keywords. See
        `PaperNetwork.fit` for their values.
        """

    def predict_proba(self, images: np.ndarray) -> np.ndarray:
        """Return probabilities of shape (n_images, n_labels). It may be named ``predict``."""

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """Select the predicted labels as bools. Optional: the default is a threshold of 0.5."""

    def get_training_history(self) -> Sequence[Mapping[str, float]]:
        """Return one record per epoch, for ``history.csv``. Optional."""

    def get_result_columns(self) -> Mapping[str, Any]:
        """Return JSON-serializable values to add to this run's row of results. Optional."""

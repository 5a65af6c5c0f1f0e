"""The methods of the ablation: variants of LCR, an early-stopping baseline, and two controls."""

import copy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import tensorflow as tf

from lcr_tf.aerial.correlation import correlation_matrix
from lcr_tf.aerial.lcr.estimator import PaperNetwork
from lcr_tf.aerial.networks.training_config import Scale
from lcr_tf.progress import ProgressBar
from lcr_tf.runs import Factory


@dataclass
class EarlyStoppedNetwork(PaperNetwork):
    """Train a `PaperNetwork`, and keep the weights of the epoch with the lowest validation loss.

    Training stops after ``scale.patience`` epochs without a new minimum.
    """

    best_weights_: list[np.ndarray] = field(init=False, repr=False)

    def fit(
        self,
        images: np.ndarray,
        labels: np.ndarray,
        validation: tuple[np.ndarray, np.ndarray],
        seed: int = 0,
        workdir: Path | None = None,
    ) -> EarlyStoppedNetwork:
        """Train as `PaperNetwork.fit`, but ignore `workdir`: a checkpoint lacks the best epoch."""
        super().fit(images, labels, validation, seed)
        self.model_.set_weights(self.best_weights_)
        return self

    def _train_epoch(
        self,
        batches: tf.data.Dataset,
        validation_batches: tf.data.Dataset,
        progress_bar: ProgressBar,
    ) -> None:
        if self.history_ and self._count_epochs_since_best() >= self.scale.patience:
            return
        super()._train_epoch(batches, validation_batches, progress_bar)
        if self._count_epochs_since_best() == 0:
            self.best_weights_ = self.model_.get_weights()

    def _count_epochs_since_best(self) -> int:
        losses = [epoch["val_loss"] for epoch in self.history_]
        return len(losses) - 1 - int(np.argmin(losses))


@dataclass
class ShuffledNetwork(PaperNetwork):
    """Train LCR with the correlation matrix's labels permuted at random for each seed."""

    def _get_correlation(self, seed: int) -> np.ndarray:
        matrix = np.asarray(self.correlation)
        order = np.random.default_rng(seed).permutation(len(matrix))
        return matrix[np.ix_(order, order)]


def make_constant_matrix(correlation: np.ndarray) -> np.ndarray:
    """Replace the off-diagonal entries by their mean, which removes the words' information."""
    diagonal_mask = np.eye(len(correlation), dtype=bool)
    return np.where(diagonal_mask, correlation, correlation[~diagonal_mask].mean())


def build_ablation_methods(scale: Scale, vectors: np.ndarray) -> dict[str, Factory]:
    """Build the factories of the ablation's eight methods.

    "plain" and "lcr-dot" have the same cache keys as the sweep's built-in methods of those names.

    Parameters
    ----------
    scale : Scale
        The training configuration of every network.
    vectors : numpy.ndarray of shape (n_labels, n_dimensions)
        The labels' word vectors.

    Returns
    -------
    dict of str to callable
        A factory for each method, by name.
    """
    dot = correlation_matrix(vectors).round(6)
    off_diagonal = correlation_matrix(vectors, normalization="off-diagonal").round(6)
    networks = {
        "plain": PaperNetwork(scale),
        "early-stopping": EarlyStoppedNetwork(scale),
        "lcr-dot": PaperNetwork(scale, dot),
        "eq5": PaperNetwork(scale, dot, reduction="positives"),
        "eq5-weak": PaperNetwork(scale, dot, alpha=1 / len(dot), reduction="positives"),
        "off-diagonal": PaperNetwork(scale, off_diagonal),
        "shuffled": ShuffledNetwork(scale, dot),
        "constant": PaperNetwork(scale, make_constant_matrix(dot).round(6)),
    }
    return {name: partial(copy.copy, network) for name, network in networks.items()}

"""Metrics for multi-label predictions."""

import numpy as np
import pandas as pd
import sklearn.metrics
from numpy.typing import ArrayLike

from lcr_tf.errors import InputError

THRESHOLD = 0.5  # a label is predicted present above this probability, as in Hua et al.


def example_f1(truth: ArrayLike, predicted: ArrayLike, threshold: float = THRESHOLD) -> float:
    """Compute the example-based F1: the F1 of each image's label set, averaged over images.

    Parameters
    ----------
    truth : array-like of shape (n_images, n_labels)
        The true labels, 0 or 1.
    predicted : array-like of shape (n_images, n_labels)
        The predicted labels or their probabilities.
    threshold : float, default 0.5
        A label is predicted present where `predicted` exceeds this value.

    Returns
    -------
    float
        The score, in [0, 1]. An image with no true and no predicted label scores 1.

    Raises
    ------
    InputError
        If the shapes differ or are not two-dimensional, or `predicted` is not finite.

    Examples
    --------
    >>> from lcr_tf.aerial import example_f1
    >>> example_f1([[1, 0], [0, 1]], [[0.9, 0.2], [0.7, 0.4]])
    0.5
    """
    return _compute_f1(truth, predicted, threshold, average="samples")


def compute_micro_f1(truth: ArrayLike, predicted: ArrayLike, threshold: float = THRESHOLD) -> float:
    """Compute one F1 over all image-label pairs, with the parameters of `example_f1`."""
    return _compute_f1(truth, predicted, threshold, average="micro")


def compute_f1_per_image(
    truth: ArrayLike, predicted: ArrayLike, threshold: float = THRESHOLD
) -> np.ndarray:
    """Compute the scores, of shape (n_images,), that `example_f1` averages."""
    truth, scores = _validate_arrays(truth, predicted)
    predicted = scores > threshold
    denominators = truth.sum(axis=1) + predicted.sum(axis=1)
    true_positives = (truth & predicted).sum(axis=1)
    return np.where(denominators > 0, 2 * true_positives / np.maximum(denominators, 1), 1)


def hamming_loss(truth: ArrayLike, predicted: ArrayLike, threshold: float = THRESHOLD) -> float:
    """Compute the fraction of image-label pairs that are predicted incorrectly.

    Parameters
    ----------
    truth : array-like of shape (n_images, n_labels)
        The true labels, 0 or 1.
    predicted : array-like of shape (n_images, n_labels)
        The predicted labels or their probabilities.
    threshold : float, default 0.5
        A label is predicted present where `predicted` exceeds this value.

    Returns
    -------
    float
        The loss, in [0, 1].

    Raises
    ------
    InputError
        If the shapes differ or are not two-dimensional, or `predicted` is not finite.
    """
    truth, scores = _validate_arrays(truth, predicted)
    return float(sklearn.metrics.hamming_loss(truth.ravel(), scores.ravel() > threshold))


def mean_average_precision(truth: ArrayLike, probabilities: ArrayLike) -> float:
    """Compute the mean of the labels' average precisions.

    Parameters
    ----------
    truth : array-like of shape (n_images, n_labels)
        The true labels, 0 or 1. A label with no positive image is excluded from the mean.
    probabilities : array-like of shape (n_images, n_labels)
        The scores that rank the images for each label.

    Returns
    -------
    float
        The score, in [0, 1], or NaN if no label has a positive image.

    Raises
    ------
    InputError
        If the shapes differ or are not two-dimensional, or `probabilities` is not finite.
    """
    return float(_compute_average_precisions(*_validate_arrays(truth, probabilities)).mean())


def compute_label_scores(
    truth: ArrayLike, predicted: np.ndarray, probabilities: ArrayLike
) -> pd.DataFrame:
    """Compute the metrics of each label.

    Parameters
    ----------
    truth : array-like of shape (n_images, n_labels)
        The true labels, 0 or 1.
    predicted : numpy.ndarray of bool, shape (n_images, n_labels)
        The predicted labels.
    probabilities : array-like of shape (n_images, n_labels)
        The scores for average precision.

    Returns
    -------
    pandas.DataFrame
        One row per label, with the columns `support`, `predicted`, `precision`, `recall`, `f1`
        and `ap`. An undefined metric is NaN, so that a column's mean skips it.
    """
    truth, scores = _validate_arrays(truth, probabilities)
    precision, recall, f1, _ = sklearn.metrics.precision_recall_fscore_support(
        _append_empty_label(truth),
        _append_empty_label(predicted),
        average=None,
        zero_division=np.nan,
    )
    return pd.DataFrame(
        {
            "support": truth.sum(axis=0),
            "predicted": predicted.sum(axis=0),
            "precision": precision[:-1],
            "recall": recall[:-1],
            "f1": f1[:-1],
            "ap": _compute_average_precisions(truth, scores),
        }
    )


def _compute_f1(truth: ArrayLike, predicted: ArrayLike, threshold: float, average: str) -> float:
    truth, scores = _validate_arrays(truth, predicted)
    indicators = _append_empty_label(truth), _append_empty_label(scores > threshold)
    return float(sklearn.metrics.f1_score(*indicators, average=average, zero_division=1))


def _append_empty_label(indicators: np.ndarray) -> np.ndarray:
    """Append a False column, because scikit-learn treats one column as a binary target."""
    return np.pad(indicators, ((0, 0), (0, 1)))


def _compute_average_precisions(truth: np.ndarray, scores: np.ndarray) -> pd.Series:
    return pd.Series(
        sklearn.metrics.average_precision_score(targets, label_scores) if targets.any() else np.nan
        for targets, label_scores in zip(truth.T, scores.T, strict=True)
    )


def _validate_arrays(truth: ArrayLike, predicted: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return `truth` as bool and `predicted` as float, after checking shapes and finiteness."""
    truth, scores = np.asarray(truth, bool), np.asarray(predicted, float)
    if truth.ndim != 2 or truth.shape != scores.shape:
        raise InputError(
            "The labels and the predictions must both have shape (n_images, n_labels), "
            f"got {truth.shape} and {scores.shape}."
        )
    if not np.isfinite(scores).all():
        raise InputError("The predictions must be finite, got NaN or infinity.")
    return truth, scores

"""Accuracy metrics of a land-cover classification."""

import numpy as np
from sklearn.metrics import accuracy_score, recall_score


def compute_accuracies(y_true: np.ndarray, y_pred: np.ndarray) -> dict[str, float]:
    """Compute the overall accuracy, the average accuracy and Cohen's kappa.

    Parameters
    ----------
    y_true : ndarray of shape (n_pixels,)
        True classes.
    y_pred : ndarray of shape (n_pixels,)
        Predicted classes. A value that is not in `y_true`, such as NaN, counts as an error.

    Returns
    -------
    dict of str to float
        ``oa`` is the fraction of correct predictions, and ``aa`` is the mean recall over the
        classes in `y_true`. ``kappa`` is NaN if both arrays hold the same single class.

    References
    ----------
    - Cohen (1960), "A coefficient of agreement for nominal scales".
    """
    classes, true_indices, true_counts = np.unique(y_true, return_inverse=True, return_counts=True)
    # scikit-learn rejects NaN and mixed label types, which a user's classifier may predict.
    class_masks = [y_pred == label for label in classes]
    labels = list(range(len(classes)))
    predicted_indices = np.select(class_masks, labels, default=-1)
    overall = float(accuracy_score(true_indices, predicted_indices))
    average = float(recall_score(true_indices, predicted_indices, labels=labels, average="macro"))
    # cohen_kappa_score rounds differently, so it would differ from stored results in the last bit.
    chance = float(true_counts @ np.sum(class_masks, axis=1)) / len(y_true) ** 2
    kappa = (overall - chance) / (1 - chance) if chance < 1 else float("nan")
    return {"oa": overall, "aa": average, "kappa": kappa}

"""The tables and predictions of a finished noise sweep."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from lcr_tf.aerial.decision import apply_threshold
from lcr_tf.aerial.experiments.trial import HISTORY_PREFIX
from lcr_tf.aerial.metrics import compute_f1_per_image
from lcr_tf.runs.grid import GridResult


class Predictions(NamedTuple):
    """Hold one job's predictions for its test images.

    Attributes
    ----------
    test_indices : numpy.ndarray of shape (n_test,)
        Indices of the test images among all images.
    probabilities : numpy.ndarray of shape (n_test, n_labels)
        The estimator's output.
    predicted_labels : numpy.ndarray of shape (n_test, n_labels)
        The labels that were scored, as bools.
    """

    test_indices: np.ndarray
    probabilities: np.ndarray
    predicted_labels: np.ndarray


@dataclass(frozen=True)
class SweepResult:
    """Hold everything that a sweep's report is built from.

    Attributes
    ----------
    results : pandas.DataFrame
        The table of ``results.csv``: one row per method, rate and seed.
    history : pandas.DataFrame
        The table of ``history.csv``: one row per job and epoch, for the methods that report one.
    predictions : mapping of str to Predictions
        Each job's test predictions, by its value in the column ``cell`` of `results`.
    duplicate_group_ids : numpy.ndarray of shape (n_images,)
        The IDs from which each seed's split was drawn.
    """

    results: pd.DataFrame
    history: pd.DataFrame
    predictions: Mapping[str, Predictions]
    duplicate_group_ids: np.ndarray


def collect_sweep_result(
    grid: GridResult,
    clean_labels: np.ndarray,
    duplicate_group_ids: np.ndarray,
    methods_with_decide: Collection[str],
) -> SweepResult:
    """Assemble a sweep's tables from the outcomes of its jobs.

    Parameters
    ----------
    grid : GridResult
        The rows and outcomes of the jobs.
    clean_labels : numpy.ndarray of shape (n_images, n_labels)
        The ground truth.
    duplicate_group_ids : numpy.ndarray of shape (n_images,)
        The IDs from which the splits were drawn.
    methods_with_decide : collection of str
        The methods that have a decision rule. The others' probabilities are thresholded.

    Returns
    -------
    SweepResult
        Its results gain ``f1_error``, the standard error of F1 over the test images.
    """
    predictions, f1_errors, histories = {}, [], []
    for row in grid.table.itertuples():
        arrays = grid.outcomes[row.cell].arrays
        test_indices, probabilities = arrays["test"], arrays["probabilities"]
        has_decide = row.method in methods_with_decide
        predicted_labels = arrays["chosen"] if has_decide else apply_threshold(probabilities)
        predictions[row.cell] = Predictions(test_indices, probabilities, predicted_labels)
        f1_scores = compute_f1_per_image(clean_labels[test_indices], predicted_labels)
        f1_errors.append(pd.Series(f1_scores).sem())

        logs = {
            name.removeprefix(HISTORY_PREFIX): values
            for name, values in arrays.items()
            if name.startswith(HISTORY_PREFIX)
        }
        epochs = np.arange(max(map(len, logs.values()), default=0)) + 1
        job_columns = {"method": row.method, "rate": row.rate, "seed": row.seed, "epoch": epochs}
        histories.append(pd.DataFrame(job_columns | logs))
    results = grid.table.assign(f1_error=f1_errors)
    history = pd.concat(histories, ignore_index=True)
    return SweepResult(results, history, predictions, duplicate_group_ids)

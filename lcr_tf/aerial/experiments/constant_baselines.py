"""Scores of constant predictions, which a method must exceed to show that it uses the images."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from lcr_tf.aerial.experiments.trial import draw_split_for_seed
from lcr_tf.aerial.metrics import example_f1


def score_constant_baselines(
    duplicate_group_ids: np.ndarray, labels: np.ndarray, seeds: Iterable[int]
) -> pd.DataFrame:
    """Score two constant predictions on the test set of each seed.

    "commonest" predicts the k most frequent labels, with the k that maximizes F1 on the clean
    training labels. "all" predicts every label.

    Parameters
    ----------
    duplicate_group_ids : numpy.ndarray of shape (n_images,)
        An ID that identical images share, from which the splits are drawn.
    labels : numpy.ndarray of shape (n_images, n_labels)
        The ground truth.
    seeds : iterable of int
        The seeds of the sweep.

    Returns
    -------
    pandas.DataFrame
        The table of ``floors.csv``, with the columns ``floor``, ``seed``, ``n_labels`` and ``f1``.
    """
    rows = []
    for seed in seeds:
        train, _, test = draw_split_for_seed(duplicate_group_ids, seed)
        ranks = np.argsort(np.argsort(-labels[train].sum(axis=0), kind="stable"))
        label_counts = range(1, len(ranks) + 1)
        train_scores = [_score_constant(labels[train], ranks < k) for k in label_counts]
        best_count = label_counts[np.argmax(train_scores)]
        for baseline, label_count in (("commonest", best_count), ("all", len(ranks))):
            f1 = _score_constant(labels[test], ranks < label_count)
            rows.append({"floor": baseline, "seed": seed, "n_labels": label_count, "f1": f1})
    return pd.DataFrame(rows)


def _score_constant(y_true: np.ndarray, prediction: np.ndarray) -> float:
    return example_f1(y_true, np.broadcast_to(prediction, y_true.shape))

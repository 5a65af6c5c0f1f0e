import numpy as np
import pytest

from lcr_tf.aerial.experiments.constant_baselines import score_constant_baselines
from lcr_tf.io import read_labels


def test_constant_baselines_identical_label_sets_matches_worked_example():
    labels = np.tile([False, True, False], (10, 1))
    scores = score_constant_baselines(np.arange(10)[:, None], labels, [0])
    assert scores[["n_labels", "f1"]].to_numpy().tolist() == [[1, 1.0], [3, 0.5]]


def test_constant_baselines_ucm_labels_match_recorded_scores(locate_real_data):
    labels = read_labels(locate_real_data("ucm", "labels")).to_numpy()
    scores = score_constant_baselines(np.arange(2100)[:, None], labels, range(10))
    means = scores.groupby("floor")["f1"].mean()
    assert means.to_dict() == pytest.approx({"commonest": 0.534, "all": 0.320}, abs=0.01)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, balanced_accuracy_score, cohen_kappa_score

from lcr_tf.hyperspectral.metrics import compute_accuracies


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4))))
def test_compute_accuracies_random_labels_match_scikit_learn(pairs):
    y_true, y_pred = 10 * np.array([(0, 0), (1, 2), *pairs]).T
    assert compute_accuracies(y_true, y_pred) == {
        "oa": accuracy_score(y_true, y_pred),
        "aa": balanced_accuracy_score(y_true, y_pred),
        "kappa": pytest.approx(cohen_kappa_score(y_true, y_pred)),
    }


@pytest.mark.parametrize(
    ("y_true", "y_pred"), [([1, 2], [1, np.nan]), (["oak", "pine"], ["oak", None])]
)
def test_compute_accuracies_missing_prediction_counts_as_error(y_true, y_pred):
    scores = compute_accuracies(np.array(y_true), np.array(y_pred))
    assert scores == pytest.approx({"oa": 0.5, "aa": 0.5, "kappa": 1 / 3})


def test_compute_accuracies_single_class_returns_nan_kappa():
    scores = compute_accuracies(np.ones(3, int), np.ones(3, int))
    assert scores == pytest.approx({"oa": 1, "aa": 1, "kappa": np.nan}, nan_ok=True)

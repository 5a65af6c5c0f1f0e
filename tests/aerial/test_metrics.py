import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lcr_tf.aerial import example_f1, hamming_loss, mean_average_precision
from lcr_tf.aerial.metrics import compute_f1_per_image, compute_label_scores, compute_micro_f1
from lcr_tf.errors import InputError

# 1 true positive, 2 false negatives (0.5 is not above the threshold) and 1 false positive.
Y_TRUE = [[1, 1, 0], [1, 0, 0], [0, 0, 0]]
PROBABILITIES = [[0.9, 0.5, 0.1], [0.2, 0.7, 0.1], [0.1, 0.1, 0.1]]


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        (compute_f1_per_image, [2 / 3, 0, 1]),
        (example_f1, (2 / 3 + 0 + 1) / 3),
        (compute_micro_f1, 2 / 5),
        (hamming_loss, 3 / 9),
    ],
)
def test_metric_three_labels_matches_worked_example(metric, expected):
    assert metric(Y_TRUE, PROBABILITIES) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("metric", "expected"), [(example_f1, 3 / 4), (compute_micro_f1, 2 / 3), (hamming_loss, 1 / 4)]
)
def test_metric_single_label_is_treated_as_multilabel(metric, expected):
    assert metric([[1], [1], [0], [0]], [[1], [0], [0], [0]]) == pytest.approx(expected)


@pytest.mark.parametrize("metric", [example_f1, compute_micro_f1])
def test_f1_no_true_or_predicted_label_is_one(metric):
    assert metric([[0, 0]], [[0.1, 0.2]]) == 1


def test_example_f1_lower_threshold_selects_more_labels():
    assert example_f1(Y_TRUE, PROBABILITIES, threshold=0.15) == pytest.approx((1 + 2 / 3 + 1) / 3)


@given(arrays(bool, st.tuples(st.just(2), st.integers(1, 6), st.integers(1, 4))))
def test_f1_per_image_any_shape_averages_to_example_f1(indicators):
    assert compute_f1_per_image(*indicators).mean() == pytest.approx(example_f1(*indicators))


def test_mean_average_precision_label_without_positives_is_excluded():
    y_true, scores = [[1, 0], [0, 0], [1, 0]], [[0.9, 0.1], [0.8, 0.2], [0.7, 0.3]]
    assert mean_average_precision(y_true, scores) == pytest.approx((1 + 2 / 3) / 2)


@pytest.mark.parametrize("label_count", [1, 4])
def test_label_scores_worked_example_has_nan_where_undefined(label_count):
    y_true = np.array([[1, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]])[:, :label_count]
    scores = np.array([[0.9, 0.3, 0.8, 0], [0.2, 0.4, 0, 0], [0.3, 0.1, 0, 0]])[:, :label_count]
    expected = pd.DataFrame(
        {
            "support": [2, 1, 0, 0],
            "predicted": [1, 0, 1, 0],
            "precision": [1, np.nan, 0, np.nan],
            "recall": [1 / 2, 0, np.nan, np.nan],
            "f1": [2 / 3, 0, 0, np.nan],
            "ap": [(1 + 2 / 3) / 2, 1 / 2, np.nan, np.nan],
        }
    )
    actual = compute_label_scores(y_true, scores > 0.5, scores)
    pd.testing.assert_frame_equal(actual, expected[:label_count])


@pytest.mark.parametrize(
    ("y_pred", "message"), [([[np.nan]], "NaN"), ([[1, 0]], r"\(1, 1\) and \(1, 2\)")]
)
def test_example_f1_invalid_predictions_raises(y_pred, message):
    with pytest.raises(InputError, match=message):
        example_f1([[1]], y_pred)

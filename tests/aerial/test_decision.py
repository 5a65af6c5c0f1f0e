import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lcr_tf.aerial.decision import select_best_label_sets


@given(st.lists(st.floats(0, 1), min_size=1, max_size=5))
def test_select_best_label_sets_any_probabilities_matches_exhaustive_search(probabilities):
    label_sets = np.array(list(itertools.product([0, 1], repeat=len(probabilities))))
    likelihoods = np.where(label_sets, probabilities, 1 - np.array(probabilities)).prod(axis=1)

    def compute_expected_f1(y_pred):
        sizes = label_sets.sum(axis=1) + y_pred.sum()
        return likelihoods @ np.where(sizes > 0, 2 * label_sets @ y_pred / np.maximum(sizes, 1), 1)

    actual = compute_expected_f1(select_best_label_sets([probabilities])[0])
    assert actual >= max(map(compute_expected_f1, label_sets)) - 1e-9


def test_select_best_label_sets_two_labels_matches_worked_example():
    # In row 0, no label scores 0.6² = 0.36, one label 0.4 · (0.6 + 0.4 · 2/3) = 0.35, both 0.48.
    selected = select_best_label_sets([[0.4, 0.4], [0.1, 0.2], [0.2, 0.9]])
    assert selected.tolist() == [[1, 1], [0, 0], [0, 1]]


def test_select_best_label_sets_200_labels_selects_confident_ones():
    expected = np.random.default_rng(0).random((400, 200)) < np.linspace(0, 0.9, 400)[:, None]
    probabilities = np.where(expected, 0.999, 0.0001)
    np.testing.assert_array_equal(select_best_label_sets(probabilities), expected)


def test_select_best_label_sets_min_label_count_selects_most_probable_label():
    assert select_best_label_sets([[0.01, 0.2]], min_label_count=1).tolist() == [[0, 1]]

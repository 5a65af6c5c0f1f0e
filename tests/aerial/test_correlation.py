import math

import numpy as np
import pytest

from lcr_tf.aerial import correlation_matrix
from lcr_tf.errors import InputError

VECTORS = {"a": [3, 0], "b": [0, 4], "c": [3, 4]}


def test_correlation_matrix_dot_measure_matches_worked_example():
    expected = np.array([[9, 0, 9], [0, 16, 16], [9, 16, 25]]) / 25
    np.testing.assert_allclose(correlation_matrix(VECTORS, "dot"), expected)


def test_correlation_matrix_euclid_measure_matches_worked_example():
    a_c, b_c = ((math.exp(-distance) - math.exp(-5)) / (1 - math.exp(-5)) for distance in (4, 3))
    expected = [[1, 0, a_c], [0, 1, b_c], [a_c, b_c, 1]]
    np.testing.assert_allclose(correlation_matrix(VECTORS, "euclid"), expected)


def test_correlation_matrix_off_diagonal_normalization_matches_worked_example():
    expected = [[1, 0, 9 / 16], [0, 1, 1], [9 / 16, 1, 1]]
    np.testing.assert_allclose(correlation_matrix(VECTORS, "dot", "off-diagonal"), expected)


def test_correlation_matrix_equal_similarities_gives_no_nan():
    assert correlation_matrix(np.eye(2), "dot", "off-diagonal").tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("vectors", "message"), [([[1, 2]], r"shape \(1, 2\)"), ([[1], [np.nan]], "finite")]
)
def test_correlation_matrix_invalid_vectors_raises(vectors, message):
    with pytest.raises(InputError, match=message):
        correlation_matrix(vectors)

import itertools

import numpy as np
import pytest

from lcr_tf.hyperspectral.classifiers.max_cut import compute_symmetric_divergences, find_maximum_cut


def test_symmetric_divergences_random_gaussians_match_kl_formula():
    rng = np.random.default_rng(0)
    means, factors = rng.normal(size=(3, 4)), rng.normal(size=(3, 4, 6))
    covariances = factors @ factors.transpose(0, 2, 1)

    def compute_kl(i, j):
        precision, difference = np.linalg.inv(covariances[j]), means[j] - means[i]
        log_ratio = np.log(np.linalg.det(covariances[j]) / np.linalg.det(covariances[i]))
        trace = np.trace(precision @ covariances[i])
        return (trace + difference @ precision @ difference - 4 + log_ratio) / 2

    expected = [[compute_kl(i, j) + compute_kl(j, i) for j in range(3)] for i in range(3)]
    np.testing.assert_allclose(
        compute_symmetric_divergences(means, covariances), expected, atol=1e-9
    )


@pytest.mark.parametrize("node_count", [2, 5, 9])
def test_maximum_cut_small_graph_matches_brute_force(node_count):
    weights = np.triu(np.random.default_rng(node_count).random((node_count, node_count)), 1)
    weights += weights.T

    def compute_cut_weight(cut):
        return sum(weights[i, j] for i, j in np.ndindex(weights.shape) if cut[i] and not cut[j])

    expected = max(map(compute_cut_weight, itertools.product([False, True], repeat=node_count)))
    assert compute_cut_weight(find_maximum_cut(weights)) == pytest.approx(expected)


def test_maximum_cut_large_graph_separates_two_clusters():
    rng = np.random.default_rng(0)
    cluster_mask = rng.permutation(50) < 20
    coordinates = 10 * cluster_mask + rng.normal(size=50)
    cut = find_maximum_cut((coordinates[:, None] - coordinates) ** 2)
    assert (cut == cluster_mask).all() or (cut == ~cluster_mask).all()


@pytest.mark.parametrize("node_count", [3, 20])
def test_maximum_cut_zero_weights_leaves_neither_set_empty(node_count):
    assert 0 < find_maximum_cut(np.zeros((node_count, node_count))).sum() < node_count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from lcr_tf.datasets.published_results import get_zhou_table_2
from lcr_tf.errors import InputError
from lcr_tf.hyperspectral.model_selection.train_test_split import compute_counts_at_rate, draw_split

KSC_CLASS_SIZES = [761, 243, 256, 252, 161, 229, 105, 431, 520, 404, 419, 503, 927]


def generate_classes(class_sizes):
    return np.repeat(10 * np.arange(len(class_sizes)), class_sizes)


def test_compute_counts_at_rate_inexact_float_rounds_down_exactly():
    assert compute_counts_at_rate(np.array([100, 3]), 0.29).tolist() == [29, 1]


def test_random_split_ksc_class_sizes_matches_published_counts():
    split = draw_split(generate_classes(KSC_CLASS_SIZES), None, "random", seed=0)
    table = get_zhou_table_2()
    assert [len(split.get_train_indices(rate)) for rate in table["rate"]] == table[
        "n_labelled"
    ].tolist()
    assert len(split.test_indices) == 5211 - 3904


@given(st.lists(st.integers(1, 40), max_size=6).map(lambda sizes: [5, *sizes]), st.integers(0, 99))
def test_random_split_any_class_sizes_nests_training_sets_disjoint_from_test(class_sizes, seed):
    classes = generate_classes(class_sizes)
    split = draw_split(classes, None, "random", seed)
    low_rate_indices, high_rate_indices = (
        split.get_train_indices(0.01),
        split.get_train_indices(0.75),
    )
    assert set(low_rate_indices) <= set(high_rate_indices)
    assert set(classes[low_rate_indices]) == set(classes)
    assert sorted([*high_rate_indices, *split.test_indices]) == list(range(len(classes)))


def test_random_split_one_pixel_per_class_raises():
    with pytest.raises(InputError, match="2 training and 0 test pixels"):
        draw_split(generate_classes([1, 1]), None, "random", seed=0)


@pytest.mark.parametrize("seed", range(3))
def test_blocked_split_full_raster_excludes_buffer_and_limits_rate(seed):
    positions = np.argwhere(np.ones((48, 48)))
    split = draw_split(positions[:, 0] // 16, positions, "blocked", seed)
    assert len(split.test_indices) == 4 * 12 * 12
    assert (
        cdist(positions[split.pool_indices], positions[split.test_indices], "chebyshev").min() == 5
    )
    with pytest.raises(InputError, match=rf"`rates` must be .* {split.max_rate}, got 0\.75"):
        split.get_train_indices(0.75)


def test_blocked_split_without_positions_raises():
    with pytest.raises(InputError, match=r"no positions .* `split='random'`"):
        draw_split(generate_classes([9, 9]), None, "blocked", seed=0)

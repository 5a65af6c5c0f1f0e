import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcr_tf.aerial.split import compute_duplicate_group_ids, split_images
from lcr_tf.errors import InputError


def test_split_images_2100_images_gives_72_8_20_percent():
    split = split_images(np.arange(2100), np.random.default_rng(0))
    assert list(map(len, split)) == [1512, 168, 420]


@given(st.lists(st.integers(0, 30), max_size=60), st.integers(0, 99))
def test_split_images_duplicates_stay_in_one_subset(pixel_values, seed):
    pixel_values = np.array([*pixel_values, 0, 1, 2, 3, 4])
    group_ids = compute_duplicate_group_ids(pixel_values.reshape(-1, 1, 1, 1))
    split = split_images(group_ids, np.random.default_rng(seed))
    assert sorted(np.concatenate(split)) == list(range(len(pixel_values)))
    assert sum(len(set(pixel_values[indices])) for indices in split) == len(set(pixel_values))
    assert all(len(indices) for indices in split)


def test_split_images_too_few_groups_raises():
    with pytest.raises(InputError, match="at least 5 different images, got 4"):
        split_images(np.arange(4).repeat(3), np.random.default_rng(0))

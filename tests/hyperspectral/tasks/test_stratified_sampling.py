import numpy as np
import pytest
from scipy.stats import chisquare

from lcr_tf.errors import InputError
from lcr_tf.hyperspectral import sample_map
from lcr_tf.hyperspectral.tasks.stratified_sampling import allocate_sample

CLASSES = np.random.default_rng(0).choice([0, 3, 8], (6, 7), p=[0.2, 0.6, 0.2])


@pytest.mark.parametrize(
    ("pixel_counts", "count", "expected"),
    [
        ([60_000, 30_000, 100], 500, [300, 150, 50]),
        ([1000, 3, 1], 100, [96, 3, 1]),
        ([1000, 10], 4, [2, 2]),
    ],
)
def test_allocate_sample_gives_proportional_sizes_above_a_minimum(pixel_counts, count, expected):
    assert allocate_sample(np.array(pixel_counts), count).tolist() == expected


def test_sample_map_full_count_draws_each_classified_pixel_once():
    points = sample_map(CLASSES, np.count_nonzero(CLASSES))
    assert sorted(points.to_numpy().tolist()) == np.argwhere(CLASSES).tolist()


def test_sample_map_pixels_of_one_class_are_equally_likely():
    frequencies = np.zeros(CLASSES.shape)
    for seed in range(200):
        frequencies[*sample_map(CLASSES, 10, seed=seed).to_numpy().T] += 1
    assert chisquare(frequencies[CLASSES == 3]).pvalue > 0.01


@pytest.mark.parametrize("count", [3, 43])
def test_sample_map_count_out_of_range_raises(count):
    with pytest.raises(InputError, match="`count` must be from 4 to"):
        sample_map(CLASSES, count)

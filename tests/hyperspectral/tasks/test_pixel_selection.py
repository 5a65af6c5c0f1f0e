import numpy as np
import pytest
from scipy.spatial.distance import pdist

from lcr_tf.datasets.samples import generate_cube, generate_truth
from lcr_tf.errors import InputError
from lcr_tf.hyperspectral import SceneMapper, suggest_pixels

CLASSES = generate_truth() + 1
CUBE = generate_cube(CLASSES)
UNIFORM_DRAWS = np.random.default_rng(0).random(CLASSES.shape)
TRUTH = CLASSES * (UNIFORM_DRAWS < 0.05)


def measure_map_accuracy(truth):
    return (SceneMapper(CUBE, truth).map().classes == CLASSES).mean()


def test_suggest_pixels_four_rounds_beat_twice_as_many_random_labels():
    truth = CLASSES * (UNIFORM_DRAWS < 0.01)
    for _ in range(4):
        pixels = suggest_pixels(CUBE, truth, 20)
        truth[pixels["row"], pixels["col"]] = CLASSES[pixels["row"], pixels["col"]]
    random_truth = CLASSES * (2 * (truth > 0).mean() > UNIFORM_DRAWS)
    assert measure_map_accuracy(truth) > measure_map_accuracy(random_truth)


def test_suggest_pixels_with_region_returns_spaced_valid_unlabelled_pixels():
    cube, region_mask = CUBE.copy(), np.indices(CLASSES.shape)[1] >= 12
    cube[:10] = 0
    pixels = suggest_pixels(cube, TRUTH, 20, within=region_mask)
    assert (list(pixels), len(pixels)) == (["row", "col"], 20)
    assert not TRUTH[pixels["row"], pixels["col"]].any()
    assert pixels["row"].min() >= 10
    assert pixels["col"].min() >= 12
    assert pdist(pixels).min() >= 2
    assert pixels.equals(suggest_pixels(cube, TRUTH, 20, within=region_mask))


def test_suggest_pixels_single_label_finds_all_other_classes():
    cube, truth = CUBE + 2000.0 * np.eye(40)[CLASSES], np.zeros_like(CLASSES)
    truth[0, 0] = CLASSES[0, 0]
    pixels = suggest_pixels(cube, truth, 12)
    assert {CLASSES[0, 0], *CLASSES[pixels["row"], pixels["col"]]} == set(CLASSES.flat)


def test_suggest_pixels_too_few_candidates_returns_all_and_warns(caplog):
    region_mask = np.zeros_like(TRUTH)
    region_mask[*np.argwhere(TRUTH == 0)[:3].T] = 1
    assert len(suggest_pixels(CUBE, TRUTH, 10, within=region_mask).drop_duplicates()) == 3
    assert "`count` is 10, but only 3 pixels" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within": TRUTH}, "no valid, unlabelled pixel in `within`"),
        ({"count": 0}, "`count` must be from 1 to 5,000, got 0"),
    ],
)
def test_suggest_pixels_invalid_input_raises(options, message):
    with pytest.raises(InputError, match=message):
        suggest_pixels(CUBE, TRUTH, **options)

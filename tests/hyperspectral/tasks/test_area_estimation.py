import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, precision_score, recall_score

from lcr_tf.errors import InputError
from lcr_tf.hyperspectral import assess_map, sample_map

# The example of Olofsson et al. (2014), section 5.
MAPPED_PIXELS = [200_000, 150_000, 3_200_000, 6_450_000]
SAMPLE_COUNTS = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])


def label_points(mapped, truth, count, seed=0):
    points = sample_map(mapped, count, seed=seed)
    return points.assign(**{"class": truth[points["row"], points["col"]]})


def generate_map_with_errors(proportions, error_rate):
    """Return a map and its truth. Each error has a uniformly random true class."""
    rng = np.random.default_rng(0)
    mapped = rng.choice(len(proportions), (150, 200), p=proportions) + 1
    random_classes = rng.integers(len(proportions), size=mapped.shape) + 1
    return mapped, np.where(rng.random(mapped.shape) < error_rate, random_classes, mapped)


def get_half_widths(classes, column):
    return (classes[f"{column}_upper"] - classes[column]).tolist()


def test_assess_map_example_of_olofsson_gives_published_values(gis):
    mapped = np.repeat(np.arange(1, 5, dtype=np.uint8), MAPPED_PIXELS).reshape(2000, 5000)
    starts = np.cumsum([0, *MAPPED_PIXELS])
    offsets = [start + np.arange(n) for start, n in zip(starts, SAMPLE_COUNTS.sum(1), strict=False)]
    rows, cols = np.divmod(np.concatenate(offsets), 5000)
    true_classes = np.tile([1, 2, 3, 4], 4).repeat(SAMPLE_COUNTS.ravel())
    points = pd.DataFrame({"row": rows, "col": cols, "class": true_classes})

    result = assess_map(gis.write_raster("map.tif", mapped), points)

    classes = result.classes
    np.testing.assert_array_equal(result.confusion, SAMPLE_COUNTS)
    assert classes["area_ha"].tolist() == pytest.approx([21_158, 11_686, 285_770, 581_386], abs=1)
    assert get_half_widths(classes, "area_ha") == pytest.approx([6158, 3756, 15510, 16282], abs=1)
    assert result.scores["oa"] == pytest.approx(0.947, abs=0.0005)
    assert classes["users_accuracy"].round(2).tolist() == [0.88, 0.73, 0.93, 0.96]
    assert classes["producers_accuracy"].round(2).tolist() == [0.75, 0.85, 0.93, 0.96]


def test_assess_map_complete_reference_gives_exact_scores():
    mapped, truth = generate_map_with_errors([0.7, 0.2, 0.1], 0.3)
    result, pair = assess_map(mapped, truth), (truth.ravel(), mapped.ravel())
    classes = result.classes
    assert result.scores["oa_lower"] == pytest.approx(accuracy_score(*pair))
    np.testing.assert_allclose(classes["users_accuracy"], precision_score(*pair, average=None))
    np.testing.assert_allclose(classes["producers_accuracy"], recall_score(*pair, average=None))
    proportions = np.bincount(truth.ravel())[1:] / truth.size
    np.testing.assert_allclose(classes["area_proportion_upper"], proportions)
    assert not result.is_clustered


@pytest.mark.parametrize("error_rate", [0.005, 0.3])
def test_assess_map_repeated_samples_intervals_contain_truth(error_rate):
    mapped, truth = generate_map_with_errors([0.8, 0.15, 0.04, 0.01], error_rate)
    proportions, outcomes = np.bincount(truth.ravel())[1:] / truth.size, []
    for seed in range(60):
        classes = assess_map(mapped, label_points(mapped, truth, 300, seed)).classes
        lower, upper = classes["area_proportion_lower"], classes["area_proportion_upper"]
        outcomes.append((lower <= proportions) & (proportions <= upper))
    assert np.mean(outcomes) >= 0.9


def test_assess_map_no_observed_error_applies_rule_of_three():
    mapped = np.repeat([1, 2], 5000).reshape(100, 100)
    result = assess_map(mapped, label_points(mapped, mapped, 200))
    assert result.classes["users_accuracy_lower"].tolist() == pytest.approx([0.97, 0.97])
    assert get_half_widths(result.classes, "area_proportion") == pytest.approx([0.015, 0.015])


def test_assess_map_single_patch_is_clustered_and_leaves_areas_open():
    mapped, truth = np.repeat([1, 2], 5000).reshape(100, 100), np.zeros((100, 100), int)
    truth[:20, :20] = 1
    result = assess_map(mapped, truth)
    assert result.is_clustered
    assert result.scores["oa_lower"] < 0.5


def test_assess_map_class_missing_from_map_gets_area_and_zero_is_unlabelled():
    mapped = np.ones((10, 10), int)
    points = pd.DataFrame({"row": range(5), "col": 0, "class": [1, 1, 1, 7, 0]})
    classes = assess_map(mapped, points).classes
    assert classes["area_proportion"].to_dict() == {"1": 0.75, "7": 0.25}


@pytest.mark.parametrize(
    ("true_class", "message"), [("oak", "none of the map's"), (None, "line 2"), (0, "No reference")]
)
def test_assess_map_unusable_reference_raises(true_class, message):
    points = pd.DataFrame({"row": [0], "col": [0], "class": [true_class]})
    with pytest.raises(InputError, match=message):
        assess_map(np.ones((3, 3), int), points)

"""Comparisons with stored outputs of the original tools, which `make reference` regenerates."""

import json
from pathlib import Path

import keras
import numpy as np
import pytest

from lcr_tf.aerial import ScheduledNadam
from lcr_tf.aerial.metrics import compute_label_scores, compute_micro_f1, example_f1, hamming_loss

NADAM = json.loads(Path(__file__).with_name("nadam.json").read_text())
METRICS = json.loads(Path(__file__).with_name("metrics.json").read_text())


def compute_max_weight_error(optimizer):
    model = keras.Sequential(
        [keras.Input((4,)), keras.layers.Dense(5, "tanh"), keras.layers.Dense(3, "sigmoid")]
    )
    model.set_weights([np.array(array) for array in NADAM["start"]])
    model.compile(optimizer, "binary_crossentropy")
    errors = []
    for step in range(1, 201):
        model.train_on_batch(np.array(NADAM["inputs"]), np.array(NADAM["labels"]))
        if expected := NADAM["weights"].get(str(step)):
            actual = np.concatenate([array.ravel() for array in model.get_weights()])
            errors.append(np.abs(actual - expected).max())
    assert len(errors) == len(NADAM["weights"])
    return max(errors)


def test_scheduled_nadam_200_steps_matches_tensorflow_1_12():
    assert compute_max_weight_error(ScheduledNadam()) < 1e-5


def test_keras_nadam_200_steps_differs_from_tensorflow_1_12():
    assert compute_max_weight_error(keras.optimizers.Nadam(0.002)) > 1e-3


@pytest.mark.parametrize("case", METRICS["cases"].values(), ids=METRICS["cases"])
def test_metrics_reference_cases_match_tensorflow_addons(case):
    y_true, probabilities = np.array(case["truth"], bool), np.array(case["probabilities"])
    y_pred = probabilities > 0.5
    assert hamming_loss(y_true, probabilities) == pytest.approx(case["hamming_loss"], abs=1e-6)
    assert compute_micro_f1(y_true, probabilities) == pytest.approx(case["micro_f1"], abs=1e-6)

    # Where F1 is 0/0, tensorflow-addons returns 0. Here a label gets NaN, and an image gets 1.
    label_f1 = compute_label_scores(y_true, y_pred, probabilities)["f1"]
    is_defined = (y_true | y_pred).any(0)
    np.testing.assert_allclose(label_f1.fillna(0), case["f1_by_label"], atol=1e-6)
    assert label_f1.mean() * is_defined.mean() == pytest.approx(case["macro_f1"], abs=1e-6)
    image_f1 = np.where((y_true | y_pred).any(1), case["f1_by_image"], 1)
    assert example_f1(y_true, probabilities) == pytest.approx(image_f1.mean(), abs=1e-6)

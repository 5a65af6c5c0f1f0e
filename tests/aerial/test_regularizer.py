import math

import numpy as np
import pytest
import tensorflow as tf

from lcr_tf.aerial import LabelCorrelationRegularizer
from lcr_tf.errors import InputError


def compute_reference_loss(probabilities, correlation, alpha, reduction):
    total, labels = 0.0, range(len(correlation))
    for y in probabilities:
        positives = [i for i in labels if y[i] > 0.5]
        for i in positives:
            distance = math.sqrt(sum((y[j] - correlation[i][j]) ** 2 for j in labels if j != i))
            total += distance / len(positives if reduction == "positives" else labels)
    return alpha * total / len(probabilities)


def compute_loss_and_gradient(probabilities, *arguments):
    layer, tensor = LabelCorrelationRegularizer(*arguments), tf.constant(probabilities, tf.float32)
    with tf.GradientTape() as tape:
        tape.watch(tensor)
        np.testing.assert_array_equal(layer(tensor), tensor)
        (loss,) = layer.losses
    return float(loss), tape.gradient(loss, tensor).numpy()


@pytest.mark.parametrize("reduction", ["rows", "positives"])
@pytest.mark.parametrize("seed", range(3))
def test_regularizer_random_input_matches_loop_loss_and_finite_differences(reduction, seed):
    rng = np.random.default_rng(seed)
    arguments = (rng.random((6, 6)), 0.7, reduction)  # not symmetric, to detect a transpose
    probabilities = rng.random((5, 6))
    probabilities[0] *= 0.4  # no predicted positive
    expected_gradient = np.zeros_like(probabilities)
    for index in np.ndindex(expected_gradient.shape):
        step = np.zeros_like(probabilities)
        step[index] = 1e-6
        upper_loss, lower_loss = (
            compute_reference_loss(probabilities + sign * step, *arguments) for sign in (1, -1)
        )
        expected_gradient[index] = (upper_loss - lower_loss) / 2e-6

    loss, gradient = compute_loss_and_gradient(probabilities, *arguments)

    assert loss == pytest.approx(compute_reference_loss(probabilities, *arguments), rel=1e-5)
    np.testing.assert_allclose(gradient, expected_gradient, atol=1e-6)
    assert not gradient[0].any()


@pytest.mark.parametrize(("reduction", "expected"), [("positives", 0.5), ("rows", 0.5 / 3)])
def test_regularizer_one_positive_matches_worked_example(reduction, expected):
    # Only label 0 is positive, and its differences are 0.3 and 0.4.
    correlation = [[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]]
    loss, _ = compute_loss_and_gradient([[0.9, 0.2, 0.4]], correlation, 1.0, reduction)
    assert loss == pytest.approx(expected)


@pytest.mark.parametrize("reduction", ["rows", "positives"])
@pytest.mark.parametrize(
    "probabilities", [[0.1, 0.5], [0.9, 0.25]], ids=["no positive", "zero distance"]
)
def test_regularizer_zero_loss_has_zero_gradient(reduction, probabilities):
    loss, gradient = compute_loss_and_gradient(
        [probabilities], [[1, 0.25], [0.25, 1]], 1.0, reduction
    )
    assert (loss, gradient.tolist()) == (0, [[0, 0]])


@pytest.mark.parametrize(
    "arguments", [(np.ones((2, 3)),), ([[np.nan]],), (np.eye(2), -1), (np.eye(2), 1, "sum")]
)
def test_regularizer_invalid_arguments_raises(arguments):
    with pytest.raises(InputError):
        LabelCorrelationRegularizer(*arguments)

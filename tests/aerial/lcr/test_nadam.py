import keras
import numpy as np
import pytest
import tensorflow as tf

from lcr_tf.aerial import ScheduledNadam

INITIAL_POINT = np.array([1.0, -2.0, 0.5])


def compute_gradient(point):
    return np.array([1, 10, 0.01]) * point + np.sin(3 * point)


def run_optimizer(optimizer, call_count, variable_class=keras.Variable):
    # Two variables, because the momentum product must advance per step, not per variable.
    variables = [variable_class(INITIAL_POINT, dtype="float32") for _ in range(2)]
    for _ in range(call_count):
        gradients = [compute_gradient(variable.numpy()) for variable in variables]
        optimizer.apply([tf.constant(gradient, "float32") for gradient in gradients], variables)
    return variables[1].numpy()


def test_scheduled_nadam_defaults_match_numpy_implementation():
    point, m, v, product = INITIAL_POINT.copy(), 0, 0, 1
    for t in range(1, 51):
        g = compute_gradient(point)
        mu, next_mu = (0.9 * (1 - 0.5 * 0.96 ** (0.004 * step)) for step in (t, t + 1))
        product *= mu
        m = 0.9 * m + 0.1 * g
        v = 0.999 * v + 0.001 * g**2
        m_bar = (1 - mu) * g / (1 - product) + next_mu * m / (1 - product * next_mu)
        point -= 0.002 * m_bar / (np.sqrt(v / (1 - 0.999**t)) + 1e-7)
    np.testing.assert_allclose(run_optimizer(ScheduledNadam(), 50), point, atol=1e-5)


def test_scheduled_nadam_schedule_decay_one_matches_keras_nadam():
    actual = run_optimizer(ScheduledNadam(schedule_decay=1), 20)
    np.testing.assert_allclose(actual, run_optimizer(keras.optimizers.Nadam(0.002), 20), atol=1e-5)


def test_scheduled_nadam_gradient_accumulation_advances_schedule_once_per_step():
    actual = run_optimizer(ScheduledNadam(gradient_accumulation_steps=2), 6)
    np.testing.assert_array_equal(actual, run_optimizer(ScheduledNadam(), 3))


def test_scheduled_nadam_tensorflow_variables_match_keras_variables():
    actual = run_optimizer(ScheduledNadam(), 3, tf.Variable)
    np.testing.assert_array_equal(actual, run_optimizer(ScheduledNadam(), 3))


def test_scheduled_nadam_empty_gradients_do_not_advance_step():
    optimizer = ScheduledNadam()
    optimizer.apply([], [])
    assert int(optimizer.iterations) == 0


def test_scheduled_nadam_momentum_at_step_100_matches_tensorflow_1():
    assert float(ScheduledNadam().compute_momentum(100.0)) == pytest.approx(0.457, abs=5e-4)

import keras
import numpy as np
import pytest

from lcr_tf.aerial import Scale
from lcr_tf.aerial.experiments.ablation import (
    EarlyStoppedNetwork,
    ShuffledNetwork,
    make_constant_matrix,
)
from lcr_tf.datasets.samples import generate_images

SCALE = Scale("tiny", image_size=32, epochs=30, patience=2)
MATRIX = np.array([[1, 0.1, 0.2], [0.1, 1, 0.6], [0.2, 0.6, 0.9]])


@pytest.mark.slow
def test_early_stopped_network_restores_best_epoch_weights():
    images, _ = generate_images(96)
    random_labels = np.random.default_rng(0).random((96, 4)) < 0.5
    network = EarlyStoppedNetwork(SCALE).fit(
        images[:64], random_labels[:64], (images[64:], random_labels[64:])
    )
    losses = [epoch["val_loss"] for epoch in network.history_]
    assert len(losses) == np.argmin(losses) + 1 + SCALE.patience < SCALE.epochs
    loss = keras.losses.binary_crossentropy(
        1.0 * random_labels[64:], network.predict_proba(images[64:])
    )
    assert np.mean(loss) == pytest.approx(min(losses), abs=1e-4)


def test_control_matrices_preserve_magnitude_of_entries():
    expected = [[1, 0.3, 0.3], [0.3, 1, 0.3], [0.3, 0.3, 0.9]]
    np.testing.assert_allclose(make_constant_matrix(MATRIX), expected)
    shuffled = [ShuffledNetwork(SCALE, MATRIX)._get_correlation(seed) for seed in range(5)]
    assert len({matrix.tobytes() for matrix in shuffled}) > 1
    for matrix in shuffled:
        assert (matrix == matrix.T).all() and sorted(matrix.flat) == sorted(MATRIX.flat)

from types import SimpleNamespace

import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcr_tf.aerial import PaperNetwork, Scale, example_f1
from lcr_tf.aerial.lcr.estimator import CHECKPOINT_FILE_NAME, compute_plateau_learning_rate
from lcr_tf.datasets.samples import generate_images

IMAGES, TABLE = generate_images(260)
LABELS = TABLE.to_numpy()


def fit_network(epochs, image_count, workdir=None):
    scale = Scale("tiny", image_size=32, epochs=epochs, patience=1, batch_size=16)
    # The loss on inverted labels rises every epoch, so the learning rate depends on the history.
    validation = IMAGES[-20:], ~LABELS[-20:]
    network = PaperNetwork(scale, np.eye(LABELS.shape[1]))
    return network.fit(
        IMAGES[:image_count], LABELS[:image_count], validation, seed=1, workdir=workdir
    )


@given(st.lists(st.sampled_from([1, 0.99995, 0.9, 0.8, 0.7, 2]), max_size=14), st.integers(1, 4))
def test_plateau_learning_rate_matches_keras_callback(losses, patience):
    callback = keras.callbacks.ReduceLROnPlateau(patience=patience)
    optimizer = keras.optimizers.SGD(0.002)
    callback.set_model(SimpleNamespace(optimizer=optimizer))
    callback.on_train_begin()
    for epoch, loss in enumerate(losses):
        callback.on_epoch_end(epoch, {"val_loss": loss})
    expected = float(optimizer.learning_rate)
    assert compute_plateau_learning_rate(losses, patience) == pytest.approx(expected, rel=1e-4)


@pytest.mark.slow
def test_fit_resumed_from_checkpoint_equals_uninterrupted_run(tmp_path, monkeypatch):
    uninterrupted = fit_network(4, 40)
    assert uninterrupted.history_[-1]["learning_rate"] < 0.002
    fit_network(2, 40, tmp_path)
    epochs, train_epoch = [], PaperNetwork._train_epoch
    monkeypatch.setattr(
        PaperNetwork, "_train_epoch", lambda *args: epochs.append(train_epoch(*args))
    )

    resumed = fit_network(4, 40, tmp_path)

    assert len(epochs) == 2
    for resumed_epoch, expected_epoch in zip(resumed.history_, uninterrupted.history_, strict=True):
        assert resumed_epoch == pytest.approx(expected_epoch, rel=1e-5)
    np.testing.assert_allclose(
        resumed.predict_proba(IMAGES), uninterrupted.predict_proba(IMAGES), 1e-4
    )


def test_fit_corrupt_checkpoint_restarts_and_warns(tmp_path, caplog):
    (tmp_path / CHECKPOINT_FILE_NAME).write_bytes(b"truncated")
    assert len(fit_network(1, 16, tmp_path).history_) == 1
    assert "damaged" in caplog.text


@pytest.mark.slow
def test_fit_generated_images_reaches_high_f1_in_graph_mode():
    network = PaperNetwork(Scale("tiny", image_size=32, epochs=12, patience=3, batch_size=16))
    network.fit(IMAGES[:200], LABELS[:200], (IMAGES[200:220], LABELS[200:220]))
    assert example_f1(LABELS[220:], network.predict_proba(IMAGES[220:])) > 0.75
    assert not network.model_.run_eagerly

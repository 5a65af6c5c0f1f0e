import subprocess
import sys

import keras
import numpy as np
import pytest
from sklearn.metrics import log_loss

from lcr_tf.aerial import LCRModel, ScheduledNadam, load_model
from lcr_tf.errors import InputError

rng = np.random.default_rng(0)
IMAGES = rng.integers(0, 256, (22, 16, 16, 3), np.uint8)
LABELS = (rng.random((22, 4)) < 0.5).astype(np.float32)
CORRELATION = rng.random((4, 4))


@pytest.fixture(scope="module")
def model_and_history():
    keras.utils.set_random_seed(0)
    model = LCRModel("tiny", CORRELATION, labels=list("abcd"), alpha=0.5, reduction="positives")
    model.compile(metrics=["binary_accuracy"])
    return model, model.fit(IMAGES, LABELS, batch_size=8, epochs=3, verbose=0).history


def test_lcr_model_fit_logs_loss_terms_that_sum_to_loss(model_and_history):
    _, logs = model_and_history
    assert min(logs["lcr"]) > 0
    assert set(logs) == {"loss", "bce", "lcr", "binary_accuracy"}
    np.testing.assert_allclose(logs["loss"], np.add(logs["bce"], np.divide(logs["lcr"], 2)), 1e-5)


def test_lcr_model_evaluate_logs_mean_cross_entropy_over_labels(model_and_history):
    model, _ = model_and_history
    logs = model.evaluate(IMAGES, LABELS, batch_size=8, verbose=0, return_dict=True)
    expected = log_loss(LABELS.ravel(), model.predict(IMAGES, verbose=0).ravel())
    assert logs["bce"] == pytest.approx(expected, rel=1e-4)


@pytest.mark.slow
def test_load_model_in_new_process_gives_same_predictions(model_and_history, tmp_path):
    model, _ = model_and_history
    model.save(tmp_path / "model.keras")
    np.save(tmp_path / "images.npy", IMAGES)
    script = (
        "import numpy as np; from lcr_tf.aerial import load_model;"
        "np.save('out.npy', load_model('model.keras').predict(np.load('images.npy'), verbose=0))"
    )
    process = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (process.returncode, process.stderr.decode()) == (0, "")  # no start-up messages either
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), model.predict(IMAGES), atol=1e-6)


def test_load_model_restores_optimizer_state(model_and_history, tmp_path):
    model, _ = model_and_history
    model.save(tmp_path / "model.keras")
    loaded = load_model(tmp_path / "model.keras")
    assert isinstance(loaded.optimizer, ScheduledNadam)
    assert loaded.labels == tuple("abcd")
    for network in (model, loaded):
        network.train_on_batch(IMAGES, LABELS)
    np.testing.assert_allclose(loaded(IMAGES), model(IMAGES), atol=1e-5)


@pytest.mark.parametrize("jit_compile", [False, True])
def test_lcr_model_with_correlation_changes_weight_update(jit_compile):
    def train_one_step(correlation):
        keras.utils.set_random_seed(0)
        model = LCRModel(keras.layers.Rescaling(1 / 255), correlation, labels=4)
        model.compile(keras.optimizers.SGD(1.0), jit_compile=jit_compile)
        model.train_on_batch(IMAGES, LABELS)
        return model.head.kernel.numpy()

    assert np.abs(train_one_step(CORRELATION) - train_one_step(None)).max() > 1e-3


def test_lcr_model_label_count_mismatch_raises():
    with pytest.raises(InputError, match="3 labels"):
        LCRModel("tiny", CORRELATION, labels=3)


def test_load_model_with_lambda_layer_raises(tmp_path):
    keras.Sequential([keras.Input((1,)), keras.layers.Lambda(lambda x: x)]).save(
        tmp_path / "m.keras"
    )
    with pytest.raises(InputError, match=r"m\.keras cannot be read"):
        load_model(tmp_path / "m.keras")

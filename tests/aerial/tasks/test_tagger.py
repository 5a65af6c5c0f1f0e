import subprocess
import sys

import numpy as np
import pytest

from lcr_tf import aerial
from lcr_tf.datasets.samples import generate_images
from lcr_tf.errors import InputError

TEST_IMAGES, TEST_LABELS = generate_images(60, seed=1)


@pytest.mark.slow
def test_tagger_loaded_by_keras_in_new_process_takes_raw_pixels(model, tmp_path):
    model.save(tmp_path / "model.keras")
    np.save(tmp_path / "images.npy", TEST_IMAGES)
    script = (
        "import lcr_tf.aerial, keras, numpy as np; model = keras.saving.load_model('model.keras');"
        "p = model.predict(np.load('images.npy'));"
        "np.savez('out', p=p, labels=model.labels, predicted=model.decide(p))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    stored, table = np.load(tmp_path / "out.npz"), aerial.predict(model, TEST_IMAGES)
    assert stored["labels"].tolist() == list(TEST_LABELS)
    assert np.abs(stored["p"] - table[list(TEST_LABELS)].to_numpy()).mean() < 0.005
    assert aerial.example_f1(TEST_LABELS, stored["predicted"]) > 0.85
    assert aerial.load_model(tmp_path / "model.keras").card == model.card


def test_predict_floats_up_to_255_match_uint8(model):
    floats, integers = (
        aerial.predict(model, images)[list(TEST_LABELS)]
        for images in (TEST_IMAGES / 1, TEST_IMAGES)
    )
    assert np.abs(floats - integers).to_numpy().mean() < 0.005


def test_tagger_five_bands_without_bands_raises_like_predict(model):
    images = np.zeros((1, 8, 8, 5), np.uint8)
    with pytest.raises(InputError, match="has 5 bands"):
        aerial.predict(model, images)
    with pytest.raises(InputError, match="has 5 bands"):
        model(images)

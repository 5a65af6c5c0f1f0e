import keras
import numpy as np

from lcr_tf.aerial import load_model
from lcr_tf.aerial.networks.fused_batch_norm import BatchNormalization, fuse_batch_normalization


def test_fused_batch_norm_training_and_saving_match_keras_layer(tmp_path):
    rng, layers = np.random.default_rng(0), keras.layers
    images, targets = rng.normal(2, 3, (16, 20, 20, 3)), rng.normal(size=(16, 20, 20, 4))
    pixels = keras.Input((None, None, 3))
    feature_maps = layers.BatchNormalization(momentum=0.5)(layers.Conv2D(4, 1)(pixels))
    unfused = keras.Model(pixels, feature_maps)
    fused = fuse_batch_normalization(unfused)
    for model in (unfused, fused):
        model.compile(keras.optimizers.SGD(0.1), "mse")
        for _ in range(3):
            model.train_on_batch(images, targets)
    for actual, expected in zip(fused.get_weights(), unfused.get_weights(), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-5)

    fused.save(tmp_path / "model.keras")
    loaded = load_model(tmp_path / "model.keras")
    assert type(loaded.layers[-1]) is BatchNormalization
    np.testing.assert_allclose(loaded(images), unfused(images), atol=1e-3)
    unfused.save_weights(tmp_path / "unfused.weights.h5")
    loaded.load_weights(tmp_path / "unfused.weights.h5")
    np.testing.assert_array_equal(loaded(images), unfused(images))

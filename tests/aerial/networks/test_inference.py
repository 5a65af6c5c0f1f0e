from unittest.mock import Mock

import keras
import numpy as np
import pytest
import tensorflow as tf

from lcr_tf.aerial.networks import inference


class Wrapper(keras.layers.Layer):
    """A layer that, like `Encoder`, holds a model but has no `layers` property."""

    def __init__(self, backbone):
        super().__init__()
        self.backbone = backbone


def test_compile_for_inference_partial_last_batch_returns_outputs_in_order():
    predict_images = inference.compile_for_inference(keras.layers.Rescaling(2))
    for image_count in (1, 70):
        images = np.arange(image_count, dtype=np.uint8).reshape(-1, 1, 1, 1)
        np.testing.assert_array_equal(predict_images(images), 2 * images)


@pytest.mark.parametrize(
    ("layer_class", "expected"), [(keras.layers.Identity, True), (keras.layers.ReLU, False)]
)
def test_compile_for_inference_nested_transformer_enables_xla(layer_class, expected, monkeypatch):
    network = keras.Sequential([Wrapper(keras.Sequential([layer_class()]))])
    monkeypatch.setattr(inference, "PooledDinoV2", keras.layers.Identity)  # faster to build
    monkeypatch.setattr(tf, "function", Mock())
    inference.compile_for_inference(network)
    assert tf.function.call_args.kwargs["jit_compile"] is expected

"""Batched inference with a compiled network."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import tensorflow as tf

from lcr_tf.aerial.networks.dinov2 import PooledDinoV2
from lcr_tf.aerial.networks.hardware import detect_hardware
from lcr_tf.aerial.tensorflow_logging import suppress_retracing_warning

CPU_BATCH_SIZE, GPU_BATCH_SIZE = 16, 64  # forward passes per batch; no recorded tuning


def compile_for_inference(
    network: keras.Layer, views: int = 1
) -> Callable[[np.ndarray], np.ndarray]:
    """Compile `network` to a function that processes any number of images in fixed-size batches.

    Parameters
    ----------
    network : keras.Layer
        A network that takes float32 images.
    views : int, default 1
        The network's forward passes per image, by which the batch size is divided.

    Returns
    -------
    callable
        A function from a non-empty array of images to an array with one output per image.
    """
    batch_size = (GPU_BATCH_SIZE if detect_hardware().gpus else CPU_BATCH_SIZE) // views
    predict_batch = tf.function(
        lambda batch: network(tf.cast(batch, tf.float32), training=False),
        # On a CPU, XLA triples the speed of a transformer but slows convolutions down.
        jit_compile=_has_transformer(network),
        autograph=False,
    )

    @suppress_retracing_warning()
    def predict_images(images: np.ndarray) -> np.ndarray:
        # The last batch is padded, because each new shape would be compiled again.
        batch_count = -(-len(images) // batch_size)
        first_batch, *other_batches = np.resize(np.arange(len(images)), (batch_count, batch_size))
        outputs = [predict_batch(images[first_batch]).numpy()]  # compiles before threads start
        # A second thread uses the cores that are idle between large matrix products.
        with ThreadPoolExecutor(2) as pool:
            outputs += pool.map(lambda batch: predict_batch(images[batch]).numpy(), other_batches)
        return np.concatenate(outputs)[: len(images)]

    return predict_images


def _has_transformer(layer: keras.Layer) -> bool:
    """Return whether `layer` is or contains a `PooledDinoV2`."""
    # Only a model has `layers`. Any other layer holds its sublayers as attributes.
    children = layer.layers if isinstance(layer, keras.Model) else vars(layer).values()
    return isinstance(layer, PooledDinoV2) or any(
        _has_transformer(child) for child in children if isinstance(child, keras.Layer)
    )

"""Batch normalization in one TensorFlow kernel, in place of Keras's separate float32 ops."""

from typing import Any

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable("lcr_tf")
class BatchNormalization(keras.layers.BatchNormalization):
    """Normalize channels-last feature maps. The moving variance is unbiased, as in TensorFlow 1.

    Keras stores weights under the class name, so this class has the name of its base class, and
    either layer loads the other's checkpoints.

    References
    ----------
    - Ioffe and Szegedy (2015). Batch normalization: accelerating deep network training by reducing
      internal covariate shift.
    """

    def call(self, inputs: Any, training: bool | None = None, mask: Any = None) -> Any:
        """Normalize `inputs`, with the fused kernel if training without a `mask`."""
        if mask is not None or not (training and self.trainable):
            return super().call(inputs, training=training, mask=mask)
        gamma, beta = (tf.cast(weight.value, tf.float32) for weight in (self.gamma, self.beta))
        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            inputs, gamma, beta, epsilon=self.epsilon, is_training=True
        )
        for moving, batch in ((self.moving_mean, mean), (self.moving_variance, variance)):
            moving.assign(self.momentum * moving.value + (1 - self.momentum) * batch)
        return outputs


def fuse_batch_normalization(network: keras.Model) -> keras.Model:
    """Clone `network` and its weights, with each batch normalization layer fused."""

    def clone_layer(layer: keras.Layer) -> keras.Layer:
        is_unfused = type(layer) is keras.layers.BatchNormalization
        return (BatchNormalization if is_unfused else type(layer)).from_config(layer.get_config())

    fused = keras.models.clone_model(network, clone_function=clone_layer)
    fused.set_weights(network.get_weights())
    return fused

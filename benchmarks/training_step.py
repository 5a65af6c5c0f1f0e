"""Time one ResNet-152 training step with LCR, against stock Keras in float32 without it."""

from functools import partial

import numpy as np
from timing import print_speedup, time_interleaved

from lcr_tf import aerial  # imported first, to configure TensorFlow
from lcr_tf.aerial.networks.training_config import resolve_scale

# isort: split
import keras
import tensorflow as tf

LABEL_COUNT, ROUND_COUNT = 17, 3

scale, rng = resolve_scale("paper"), np.random.default_rng(0)
images = rng.integers(0, 256, (scale.batch_size, 224, 224, 3)).astype(np.float32)
tags = (rng.random((scale.batch_size, LABEL_COUNT)) < 0.2).astype(np.float32)
correlation = rng.random((LABEL_COUNT, LABEL_COUNT))

lcr_model = aerial.LCRModel(
    aerial.build_backbone("resnet152", "random", scale.precision), correlation
)
lcr_model.compile()
backbone = keras.applications.ResNet152(include_top=False, weights=None, pooling="avg")
stock_model = keras.Sequential(
    [keras.Input((224, 224, 3)), backbone, keras.layers.Dense(LABEL_COUNT, "sigmoid")]
)
stock_model.compile(keras.optimizers.Nadam(0.002), "binary_crossentropy")
for layer in backbone.layers:
    if layer.name.endswith("_3_bn"):  # as small as after training, or rounding errors explode
        layer.gamma.assign(layer.gamma * 0.1)
lcr_model.build(images.shape)
lcr_model.backbone.layers[-1].set_weights(backbone.get_weights())
lcr_model.head.set_weights(stock_model.layers[-1].get_weights())
preprocessed_images = keras.applications.resnet.preprocess_input(images.copy())


@tf.function
def compute_layer_overhead(probabilities: tf.Tensor) -> tf.Tensor:
    """Compute what the layer adds to a step: its loss, its gradient, and the logged loss."""
    penalty = aerial.LabelCorrelationRegularizer(correlation).penalty
    return tf.gradients(penalty(probabilities), probabilities)[0], penalty(probabilities + 0.1)


functions = {
    "lcr": partial(lcr_model.train_on_batch, images, tags, return_dict=True),
    "stock": partial(stock_model.train_on_batch, preprocessed_images, tags, return_dict=True),
    "layer": partial(compute_layer_overhead, tf.constant(rng.random(tags.shape), tf.float32)),
}
_, logs = time_interleaved(functions, 1)  # compiles; both models still have the same weights
seconds, _ = time_interleaved(functions, ROUND_COUNT)
quality = (
    f"{scale.precision}, batch {scale.batch_size}; the layer is "
    f"{seconds['layer'] / seconds['lcr']:.3%} of the step; first cross-entropy "
    f"{logs['lcr']['bce']:.4f} and {logs['stock']['loss']:.4f}"
)
print_speedup("ResNet-152 step", seconds["lcr"], seconds["stock"], quality)

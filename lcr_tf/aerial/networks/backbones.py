"""Feature extractors that take RGB values in [0, 255] and include their input scaling."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import keras
from keras import ops

from lcr_tf.aerial.networks.dinov2 import PooledDinoV2
from lcr_tf.aerial.networks.fused_batch_norm import fuse_batch_normalization
from lcr_tf.datasets import locate
from lcr_tf.datasets.hub import CONFIG_FILE_NAME, HUB_MODELS, WEIGHTS_FILE_NAME, locate_hub_weights
from lcr_tf.errors import InputError
from lcr_tf.io.files import PathLike, is_regular_file, wrap_read_errors
from lcr_tf.validation import check_choice

BACKBONES = (*HUB_MODELS, "resnet152", "tiny")

# The ImageNet channel statistics with which each family of weights was pretrained.
_TORCH_SCALING = {"mean": (123.675, 116.28, 103.53), "std": (58.395, 57.12, 57.375)}
_CAFFE_SCALING = {"mean": (123.68, 116.779, 103.939), "std": (1, 1, 1), "bgr": True}
_TIMM_BLOCKS = {
    "resnet18": ("basic_block", [2, 2, 2, 2]),
    "resnet50": ("bottleneck_block", [3, 4, 6, 3]),
}


@keras.saving.register_keras_serializable("lcr_tf")
class PixelScaling(keras.layers.Layer):
    """Standardize RGB pixels as in a backbone's pretraining.

    Parameters
    ----------
    mean, std : sequence of float
        The mean and standard deviation of each channel, in RGB order.
    bgr : bool, default False
        Whether to reverse the channel order after scaling.
    **kwargs
        Passed to `keras.layers.Layer`.
    """

    def __init__(
        self, mean: Sequence[float], std: Sequence[float], bgr: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.mean, self.std, self.bgr = tuple(mean), tuple(std), bgr

    def call(self, pixels: Any) -> Any:
        """Scale `pixels`, whose last axis holds the channels."""
        mean, std = (ops.array(values, self.compute_dtype) for values in (self.mean, self.std))
        scaled = (ops.cast(pixels, self.compute_dtype) - mean) / std
        return ops.flip(scaled, axis=-1) if self.bgr else scaled

    def get_config(self) -> dict[str, Any]:
        """Return the constructor's arguments, for serialization."""
        return super().get_config() | {"mean": self.mean, "std": self.std, "bgr": self.bgr}


def locate_weights(name: str, weights: PathLike) -> Path | None:
    """Resolve `weights` to a file, and download the pretrained weights if necessary.

    Parameters
    ----------
    name : str
        One of `BACKBONES`.
    weights : {"imagenet", "random"} or path-like
        As in `build_backbone`.

    Returns
    -------
    pathlib.Path or None
        The weights file, or None for random initialization.

    Raises
    ------
    InputError
        If `name` is invalid, or the weights are missing or have the wrong file name.
    """
    check_choice("backbone", name, BACKBONES)
    if weights == "random" or (name, weights) == ("tiny", "imagenet"):
        return None
    if weights == "imagenet":
        return locate_hub_weights(name) if name in HUB_MODELS else locate(name)["weights"]
    path = Path(weights)
    if not is_regular_file(path):
        raise InputError(f"`weights` must be imagenet, random or an existing file, got {path}.")
    if name in HUB_MODELS and not (
        path.name == WEIGHTS_FILE_NAME and path.with_name(CONFIG_FILE_NAME).is_file()
    ):
        raise InputError(
            f"`weights` for {name} must be the Hugging Face Hub's {WEIGHTS_FILE_NAME}, with "
            f"{CONFIG_FILE_NAME} in the "
            f"same directory, got {path}."
        )
    return path


def build_backbone(
    name: str, weights: PathLike = "imagenet", precision: str = "float32", image_size: int = 224
) -> keras.Model:
    """Build a trainable feature extractor for RGB images of any size, with values in [0, 255].

    Parameters
    ----------
    name : {"dinov2-small", "resnet18", "resnet50", "resnet152", "tiny"}
        The architecture. "tiny" has three convolutions, for demonstrations and tests.
    weights : {"imagenet", "random"} or path-like, default "imagenet"
        The pretrained weights, which are downloaded on first use; random initialization; or a
        weights file. "tiny" has no pretrained weights, so "imagenet" initializes it at random.
    precision : str, default "float32"
        The Keras dtype policy of the network, such as "mixed_bfloat16".
    image_size : int, default 224
        Used only by "dinov2-small", which resizes its input to the nearest multiple of 14 px.

    Returns
    -------
    keras.Model
        A model that outputs feature maps (the ResNets) or one feature vector per image.

    Raises
    ------
    InputError
        If `name` is invalid, or the weights cannot be found or read.

    References
    ----------
    - He, Zhang, Ren and Sun (2016). Deep residual learning for image recognition.
    - Wightman, Touvron and Jégou (2021). ResNet strikes back: an improved training procedure in
      timm. The source of the "resnet18" and "resnet50" weights.
    - Oquab et al. (2023). DINOv2: learning robust visual features without supervision.

    Examples
    --------
    >>> from lcr_tf.aerial import build_backbone
    >>> build_backbone("tiny").output_shape
    (None, 64)
    """
    weights_path = locate_weights(name, weights)
    with _use_dtype_policy(precision):
        if weights_path is None:
            network = _build_random_network(name, image_size)
        else:
            with wrap_read_errors(weights_path, f"weights of {name}"):
                network = _load_network(name, weights_path, precision, image_size)
        if name == "resnet152":
            network = fuse_batch_normalization(network)
        scaling: dict[str, Any] = _CAFFE_SCALING if name == "resnet152" else _TORCH_SCALING
        pixels = keras.Input((None, None, 3))
        features = network(PixelScaling(**scaling, dtype="float32")(pixels))
        return keras.Model(pixels, features, name=f"{name}_backbone")


def pool_features(features: Any) -> Any:
    """Convert a backbone's output to one float32 vector per image, averaging feature maps."""
    features = ops.cast(features, "float32")
    return ops.mean(features, axis=(1, 2)) if len(features.shape) == 4 else features


@contextmanager
def _use_dtype_policy(policy: str) -> Iterator[None]:
    previous_policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(previous_policy)


def _load_network(name: str, weights_path: Path, precision: str, image_size: int) -> keras.Layer:
    if name == "dinov2-small":
        return PooledDinoV2(image_size, preset=weights_path.parent)
    if name in HUB_MODELS:
        import keras_hub  # slow to import

        return keras_hub.models.Backbone.from_preset(str(weights_path.parent), dtype=precision)
    network = _build_random_network(name, image_size)
    network.load_weights(weights_path)
    return network


def _build_random_network(name: str, image_size: int) -> keras.Layer:
    if name == "dinov2-small":
        return PooledDinoV2(image_size)
    if name == "resnet152":
        return keras.applications.ResNet152(include_top=False, weights=None)
    if name == "tiny":
        return _build_tiny_network()
    return _build_timm_resnet(*_TIMM_BLOCKS[name])


def _build_timm_resnet(block_type: str, block_counts: list[int]) -> keras.Model:
    import keras_hub

    return keras_hub.models.ResNetBackbone(
        input_conv_filters=[64],
        input_conv_kernel_sizes=[7],
        stackwise_num_filters=[64, 128, 256, 512],
        stackwise_num_blocks=block_counts,
        stackwise_num_strides=[1, 2, 2, 2],
        block_type=block_type,
    )


def _build_tiny_network() -> keras.Model:
    layers = [keras.Input((None, None, 3))]
    for filters in (16, 32, 64):
        layers += [
            keras.layers.Conv2D(filters, 3, strides=2, padding="same", use_bias=False),
            # The default momentum needs hundreds of steps before inference matches training.
            keras.layers.BatchNormalization(momentum=0.8),
            keras.layers.ReLU(),
        ]
    return keras.Sequential([*layers, keras.layers.GlobalMaxPooling2D()], name="tiny")

"""Image features from a frozen network, averaged over rotated and mirrored views."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import ops

from lcr_tf.aerial.networks.backbones import build_backbone, locate_weights, pool_features
from lcr_tf.aerial.networks.hardware import Hardware
from lcr_tf.aerial.networks.training_config import select_precision
from lcr_tf.io.files import PathLike
from lcr_tf.validation import check_choice

DEFAULT_BACKBONE = "dinov2-small"
# Presets by `effort`. The robust recipe's design was chosen on UCM. DINOv2's sizes are multiples of
# its patch size, 14 px.
_VIEW_COUNTS = {"fast": 1, "best": 4}
_IMAGE_SIZES = {"dinov2-small": {"fast": 140, "best": 168}, "tiny": {"fast": 64, "best": 64}}
_RESNET_IMAGE_SIZES = {"fast": 160, "best": 192}

# Labels of overhead images do not depend on orientation. These are the identity, a rotation by 90
# degrees, a vertical flip and a transposition.
_VIEW_TRANSFORMS: tuple[Callable[[Any], Any], ...] = (
    lambda images: images,
    lambda images: ops.flip(ops.swapaxes(images, 1, 2), 1),
    lambda images: ops.flip(images, 1),
    lambda images: ops.swapaxes(images, 1, 2),
)


@dataclass(frozen=True)
class Encoding:
    """Hold all settings that determine an image's features. `resolve_encoding` creates one.

    The class name and the fields are part of the cache keys of features and sweep results.

    Parameters
    ----------
    backbone : str
        The name of the frozen network.
    weights : str or os.PathLike
        The weights file, or "random".
    image_size : int
        Side length of the network's input, in pixels.
    views : int
        The number of rotated and mirrored views whose features are averaged, from 1 to 4.
    precision : {"float32", "mixed_bfloat16"}
        The Keras dtype policy.
    """

    backbone: str
    weights: PathLike
    image_size: int
    views: int
    precision: str

    def build_encoder(self) -> Encoder:
        """Build the encoder. Random weights come from a fixed seed, and not the global one."""
        encoder = Encoder(self)
        if self.weights == "random":
            rng = np.random.default_rng(0)
            for kernel in (weight for weight in encoder.weights if weight.ndim > 1):
                std = math.sqrt(2 / math.prod(kernel.shape[:-1]))  # He initialization
                kernel.assign(rng.normal(0, std, kernel.shape).astype(np.float32))
        return encoder

    def describe(self) -> str:
        """Describe the encoding in one phrase, for a report."""
        views = "once" if self.views == 1 else f"in {self.views} views"
        return f"frozen {self.backbone}, each image seen {views} at {self.image_size} px"


def resolve_encoding(
    effort: str = "fast",
    backbone: str | None = None,
    weights: PathLike | None = None,
    hardware: Hardware | None = None,
) -> Encoding:
    """Resolve an encoding preset for a backbone and hardware, downloading weights if needed.

    Parameters
    ----------
    effort : {"fast", "best"}, default "fast"
        The preset, which sets the image size and the number of views.
    backbone : str, optional
        The frozen network. By default, "dinov2-small".
    weights : str or os.PathLike, optional
        "imagenet" (the default: the backbone's pretrained weights), "random", or a weights file.
    hardware : Hardware, optional
        The hardware that will encode, which sets the precision. By default, this machine.

    Returns
    -------
    Encoding
        The resolved settings.
    """
    backbone = backbone or DEFAULT_BACKBONE
    check_choice("effort", effort, _VIEW_COUNTS)
    return Encoding(
        backbone,
        weights=locate_weights(backbone, weights or "imagenet") or "random",
        image_size=_IMAGE_SIZES.get(backbone, _RESNET_IMAGE_SIZES)[effort],
        views=_VIEW_COUNTS[effort],
        precision=select_precision(backbone, hardware),
    )


@keras.saving.register_keras_serializable("lcr_tf")
class Encoder(keras.layers.Layer):
    """Map square RGB images, with values from 0 to 255, to one feature vector each.

    Weights are saved in float32. A loaded layer computes in the loading machine's precision.

    Parameters
    ----------
    encoding : Encoding
        The backbone, its weights, the image size and the number of views.
    """

    def __init__(self, encoding: Encoding) -> None:
        super().__init__(name="encoder", dtype="float32")
        self.encoding = encoding
        self.backbone = build_backbone(
            encoding.backbone, encoding.weights, encoding.precision, encoding.image_size
        )
        self.built = True

    def call(self, images: Any) -> Any:
        """Return the mean features of the views, of shape (n_images, n_features)."""
        views = [transform(images) for transform in _VIEW_TRANSFORMS[: self.encoding.views]]
        features = pool_features(self.backbone(ops.concatenate(views), training=False))
        return ops.mean(ops.reshape(features, (len(views), -1, features.shape[-1])), axis=0)

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        """Return (n_images, n_features)."""
        return (input_shape[0], self.backbone.output.shape[-1])

    def get_config(self) -> dict[str, Any]:
        """Return the fields of the encoding that do not depend on the machine."""
        return {key: getattr(self.encoding, key) for key in ("backbone", "image_size", "views")}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Encoder:
        """Create the layer with random weights, which Keras then replaces by the saved ones."""
        return cls(
            Encoding(**config, weights="random", precision=select_precision(config["backbone"]))
        )

"""Training configurations of the paper recipe: the paper's, and a smaller one for a CPU."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from lcr_tf.aerial.networks.backbones import BACKBONES
from lcr_tf.aerial.networks.hardware import Hardware, detect_hardware
from lcr_tf.errors import InputError
from lcr_tf.io.files import PathLike
from lcr_tf.validation import check_choice

PRECISIONS = ("auto", "float32", "mixed_bfloat16")
MIN_IMAGE_SIZE, MAX_IMAGE_SIZE = 8, 2048  # pixels

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scale:
    """Configure the network, input size and schedule of a `PaperNetwork`.

    ``SCALES`` holds the two presets, "paper" and "laptop".

    Parameters
    ----------
    backbone : str
        "resnet18", "resnet50", "resnet152", "dinov2-small" or "tiny".
    image_size : int
        Side length at which image files are read, from 8 to 2048 pixels.
    epochs : int
        The number of passes over the training set.
    patience : int
        The number of epochs without a lower validation loss after which the learning rate is
        reduced, as in Keras's ``ReduceLROnPlateau``.
    batch_size : int, default 32
        Images per training step.
    weights : str or os.PathLike, default "imagenet"
        The initial weights: "imagenet" (the backbone's pretrained weights), "random", or a file.
    precision : {"auto", "float32", "mixed_bfloat16"}, default "auto"
        The Keras dtype policy. "auto" selects bfloat16 where the hardware supports it natively,
        except for the backbone "tiny".

    Raises
    ------
    InputError
        If a value is not one of the choices, or is out of range.

    Examples
    --------
    >>> from lcr_tf.aerial import Scale
    >>> Scale("tiny", image_size=32, epochs=2, patience=1).batch_size
    32
    """

    backbone: str
    image_size: int
    epochs: int
    patience: int
    batch_size: int = 32
    weights: PathLike = "imagenet"
    precision: str = "auto"

    def __post_init__(self) -> None:
        check_choice("backbone", self.backbone, BACKBONES)
        check_choice("precision", self.precision, PRECISIONS)
        for name in ("epochs", "patience", "batch_size"):
            if (value := getattr(self, name)) < 1:
                raise InputError(f"`{name}` must be at least 1, got {value}.")
        if not MIN_IMAGE_SIZE <= self.image_size <= MAX_IMAGE_SIZE:
            raise InputError(
                f"`image_size` must be from {MIN_IMAGE_SIZE} to {MAX_IMAGE_SIZE} px, "
                f"got {self.image_size}."
            )

    def describe(self) -> str:
        """Describe the configuration for a report.

        Returns
        -------
        str
            Every field, in one phrase.
        """
        return (
            f"{self.backbone} from {Path(self.weights).name} weights, every layer trained, "
            f"{self.image_size} px, batch {self.batch_size}, {self.epochs} epochs, "
            f"patience {self.patience}, {self.precision}"
        )


SCALES = {
    # The network of Hua et al. (2020). The patience is the default of ReduceLROnPlateau.
    "paper": Scale("resnet152", image_size=224, epochs=100, patience=10),
    # Sized so that a UCM sweep of 21 networks takes about an hour on two cores.
    "laptop": Scale("resnet18", image_size=96, epochs=10, patience=3),
}


def get_default_scale_name(hardware: Hardware | None = None) -> str:
    """Return "paper" if `hardware` (default: this machine) has a GPU, and otherwise "laptop"."""
    gpus = (hardware or detect_hardware()).gpus
    name = "paper" if gpus else "laptop"
    log.info("Found %s, so the scale is %r.", gpus[0] if gpus else "no GPU", name)
    return name


def get_scale(scale: Scale | str | None, hardware: Hardware | None = None) -> Scale:
    """Return `scale` itself, the preset that it names, or the default preset for `hardware`."""
    if isinstance(scale, Scale):
        return scale
    name = scale or get_default_scale_name(hardware)
    check_choice("scale", name, SCALES)
    return SCALES[name]


def resolve_scale(scale: Scale | str | None, hardware: Hardware | None = None) -> Scale:
    """Resolve the fields of a training configuration that depend on the hardware or backbone.

    Parameters
    ----------
    scale : Scale, str or None
        A configuration, the name of a preset, or None for the default preset.
    hardware : Hardware, optional
        The hardware that will train. By default, this machine.

    Returns
    -------
    Scale
        The configuration with a concrete precision. The backbone "tiny", which has no pretrained
        weights, gets "random" in place of "imagenet".
    """
    scale = get_scale(scale, hardware)
    if scale.backbone == "tiny" and scale.weights == "imagenet":
        scale = replace(scale, weights="random")
    if scale.precision == "auto":
        scale = replace(scale, precision=select_precision(scale.backbone, hardware))
    return scale


def describe_scale(name: str, scale: Scale, hardware: Hardware) -> str:
    """Return a report's line for the resolved `scale`, noting if it differs from preset `name`."""
    suffix = "" if scale == resolve_scale(name, hardware) else " with changes"
    return f"Scale: {name}{suffix}. {scale.describe()}."


def select_precision(backbone: str, hardware: Hardware | None = None) -> str:
    """Return "mixed_bfloat16" if `hardware` supports it natively, and otherwise "float32"."""
    # The precision is part of a cache key, and results of "tiny" must be reusable on any machine.
    use_bfloat16 = backbone != "tiny" and (hardware or detect_hardware()).has_bfloat16
    return "mixed_bfloat16" if use_bfloat16 else "float32"

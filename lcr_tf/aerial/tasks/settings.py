"""The user's settings for each training recipe, before they are resolved for the hardware."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lcr_tf.aerial.label_embeddings import label_vectors
from lcr_tf.aerial.networks.hardware import Hardware
from lcr_tf.aerial.networks.training_config import Scale, get_scale, resolve_scale
from lcr_tf.aerial.robust.encoder import Encoding, resolve_encoding
from lcr_tf.errors import InputError
from lcr_tf.io.files import PathLike
from lcr_tf.validation import check_choice

RECIPES = ("robust", "paper")

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class RobustSettings:
    """Hold the settings of the robust recipe.

    Parameters
    ----------
    effort : {"fast", "best"}, default "fast"
        The encoding preset: one view of each image, or four.
    sparse_tags : bool, default False
        Whether most labels are known to be absent, so that the labels may be read as inverted.
    backbone : str, optional
        The frozen network. By default, "dinov2-small".
    weights : str or os.PathLike, optional
        "imagenet" (the default: the backbone's pretrained weights), "random", or a weights file.
    """

    effort: str = "fast"
    sparse_tags: bool = False
    backbone: str | None = None
    weights: PathLike | None = None

    def resolve_encoding(self, hardware: Hardware | None = None) -> Encoding:
        """Return the encoding for `hardware` (default: this machine), downloading its weights."""
        return resolve_encoding(self.effort, self.backbone, self.weights, hardware)


@dataclass(frozen=True, kw_only=True)
class PaperSettings:
    """Hold the settings of the paper recipe, which trains a whole network with LCR.

    Parameters
    ----------
    scale : Scale or {"paper", "laptop"}, optional
        The training configuration. By default, "paper" with a GPU and "laptop" without.
    backbone, weights, epochs, image_size, precision : optional
        Each replaces the field of the same name in `scale`, unless it is None.
    vectors : numpy.ndarray, str or os.PathLike, optional
        Word vectors of shape (n_labels, n_dimensions), or a GloVe or word2vec text file. UCM's
        labels need neither.
    words : mapping of str to str, optional
        For some labels, the word to look up in the file `vectors` in place of the label.
    """

    scale: Scale | str | None = None
    backbone: str | None = None
    weights: PathLike | None = None
    epochs: int | None = None
    image_size: int | None = None
    precision: str | None = None
    vectors: np.ndarray | PathLike | None = None
    words: Mapping[str, str] | None = None

    def resolve_scale(self, hardware: Hardware | None = None) -> Scale:
        """Return `scale` with the overrides applied, for `hardware` (default: this machine)."""
        overrides: dict[str, Any] = {
            name: value
            for name in ("backbone", "weights", "epochs", "image_size", "precision")
            if (value := getattr(self, name)) is not None
        }
        return resolve_scale(replace(get_scale(self.scale, hardware), **overrides), hardware)

    def load_label_vectors(self, label_names: Sequence[str]) -> np.ndarray:
        """Return the word vectors of `label_names`, of shape (n_labels, n_dimensions)."""
        if isinstance(self.vectors, np.ndarray):
            return self.vectors
        return label_vectors(label_names, self.vectors, self.words)


def select_recipe_settings(
    recipe: str, robust: RobustSettings, paper: PaperSettings
) -> RobustSettings | PaperSettings:
    """Select the settings of `recipe`, and warn about paper settings that would be ignored.

    Parameters
    ----------
    recipe : {"robust", "paper"}
        The recipe to train with.
    robust : RobustSettings
        The values given for the robust recipe.
    paper : PaperSettings
        The values given for the paper recipe.

    Returns
    -------
    RobustSettings or PaperSettings
        `robust` or `paper`.

    Raises
    ------
    InputError
        If `recipe` is unknown, or is "paper" while `robust` sets `sparse_tags`.
    """
    check_choice("recipe", recipe, RECIPES)
    if recipe == "paper":
        if robust.sparse_tags:
            raise InputError("`sparse_tags=True` needs `recipe='robust'`, got `recipe='paper'`.")
        return paper
    paper_values = (paper.vectors, paper.words or None, paper.scale, paper.epochs, paper.image_size)
    if any(value is not None for value in paper_values):
        log.warning(
            "`vectors`, `words`, `scale`, `epochs` and `image_size` are ignored without "
            "`recipe='paper'`."
        )
    return robust

"""How raw pixels become the 8-bit RGB squares that a network takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from lcr_tf.errors import InputError
from lcr_tf.io.images.decoding import select_bands


@dataclass(frozen=True)
class Preprocessing:
    """Describe the conversion of raw pixels to 8-bit RGB squares.

    The steps are: select three bands, resize, and scale pixels that are not uint8 to [0, 255].
    `Images` applies them with NumPy, and a saved model with Keras operations.

    Parameters
    ----------
    image_size : int
        Side length of the output, in pixels.
    bands : sequence of int, optional
        The red, green and blue bands, numbered from 1, and stored as a tuple. By default, an image
        with one or two bands is read as grey, one with three or four as RGB, and one with more is
        refused.
    white : float, optional
        The pixel value that is scaled to 255 in images that are not uint8. By default, `Images`
        estimates it.

    Raises
    ------
    InputError
        If `bands` is not three numbers >= 1, or `white` is not finite and > 0.
    """

    image_size: int
    bands: Sequence[int] | None = None
    white: float | None = None

    def __post_init__(self) -> None:
        if self.bands is not None:
            bands = tuple(map(int, self.bands))
            if len(bands) != 3 or min(bands) < 1:
                raise InputError(f"`bands` must be three band numbers >= 1, got {list(bands)}.")
            object.__setattr__(self, "bands", bands)
        if self.white is not None and not 0 < self.white < math.inf:
            raise InputError(f"`white` must be a finite pixel value > 0, got {self.white}.")

    def apply_overrides(self, bands: Sequence[int] | None, white: float | None) -> Preprocessing:
        """Replace the settings for which a value is given.

        Parameters
        ----------
        bands : sequence of int or None
            New band numbers, or None to keep the present ones.
        white : float or None
            A new white point, or None to keep the present one.

        Returns
        -------
        Preprocessing
            A copy with the new settings.
        """
        return Preprocessing(
            self.image_size,
            self.bands if bands is None else bands,
            self.white if white is None else white,
        )

    def get_band_indices(self, band_count: int) -> list[int]:
        """Return the indices of the red, green and blue bands.

        Parameters
        ----------
        band_count : int
            The number of bands in the raw image.

        Returns
        -------
        list of int
            Three indices, counted from 0.

        Raises
        ------
        InputError
            If `bands` exceeds `band_count`, or is None for more than four bands.
        """
        # Apply the decoder's rule to one pixel whose values are its band indices.
        pixel = np.arange(band_count).reshape(1, 1, band_count)
        return select_bands(pixel, self.bands, "Each image").ravel().astype(int).tolist()

    def scale_to_8_bit(self, pixels: Any, namespace: ModuleType = np) -> Any:
        """Map [0, `white`] to whole numbers in [0, 255], clipping other values.

        Parameters
        ----------
        pixels : array or tensor
            Floating-point pixels of any shape. `white` must not be None.
        namespace : module, default numpy
            The array library to compute with: ``numpy`` or ``keras.ops``.

        Returns
        -------
        array or tensor
            Floating-point values with the shape of `pixels`.
        """
        return namespace.round(namespace.clip(pixels / self.white, 0, 1) * 255)

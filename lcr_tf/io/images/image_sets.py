"""Sets of images of any size and bit depth, read on demand as 8-bit RGB squares."""

import itertools
import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from lcr_tf.errors import InputError
from lcr_tf.io.images.decoding import read_pixels, resize_image, select_bands
from lcr_tf.io.images.preprocessing import Preprocessing
from lcr_tf.progress import show_progress

# Memory limits.
MAX_STACK_BYTES = 16 * 2**30
MAX_PREFETCH_BYTES = 128 * 2**20
IMAGES_PER_BLOCK = 256

# The white point is a percentile, over images, of a percentile of each image's pixels, so that
# neither a few bright pixels nor a few bright images set it. These are conventions, not tuned.
WHITE_PIXEL_PERCENTILE = 99.9
WHITE_IMAGE_PERCENTILE = 90
WHITE_SAMPLE_COUNT = 1000
WHITE_SAMPLE_IMAGE_SIZE = 96
SIDE_LENGTH_SAMPLE_COUNT = 15

log = logging.getLogger(__name__)


class Images(ABC):
    """Base class of image sets that are read on demand through a `Preprocessing`.

    Images that are not uint8 share one white point, so that their brightness stays comparable.
    If the preprocessing has none, it is estimated when the first such image is read.

    A subclass implements ``__len__`` and `read_raw_image`.
    """

    def __init__(self) -> None:
        self._white_point_by_bands: dict[Sequence[int] | None, float] = {}

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read_raw_image(self, index: int, bands: Sequence[int] | None) -> np.ndarray:
        """Read one image without resizing or scaling it.

        Parameters
        ----------
        index : int
            The image's index in the set.
        bands : sequence of int or None
            The red, green and blue bands, as in `Preprocessing`.

        Returns
        -------
        numpy.ndarray of shape (height, width, 3)
            uint8 for an 8-bit image, and otherwise float32.
        """

    def read_subset(self, indices: Sequence[int], preprocessing: Preprocessing) -> np.ndarray:
        """Read and preprocess the images at `indices`, in parallel.

        Parameters
        ----------
        indices : sequence of int
            Indices in the set.
        preprocessing : Preprocessing
            The image size, bands and white point.

        Returns
        -------
        numpy.ndarray of shape (len(indices), image_size, image_size, 3)
            uint8 pixels.
        """
        size, bands = preprocessing.image_size, preprocessing.bands

        def read_resized(index: int) -> np.ndarray:
            return resize_image(self.read_raw_image(index, bands), size)

        images = np.empty((len(indices), size, size, 3), np.uint8)
        with ThreadPoolExecutor() as executor:
            for row, pixels in enumerate(executor.map(read_resized, indices)):
                if pixels.dtype != np.uint8:
                    if not (preprocessing.white or bands in self._white_point_by_bands):
                        self._white_point_by_bands[bands] = self._estimate_white_point(bands)
                    pixels = self.resolve_white_point(preprocessing).scale_to_8_bit(pixels)
                images[row] = pixels
        return images

    def iterate_blocks(
        self, preprocessing: Preprocessing, description: str = "Reading images"
    ) -> Iterator[np.ndarray]:
        """Read every image in order, prefetching later blocks in a background thread.

        Parameters
        ----------
        preprocessing : Preprocessing
            The image size, bands and white point.
        description : str, default "Reading images"
            The title of the progress bar.

        Yields
        ------
        numpy.ndarray of shape (n_images, image_size, image_size, 3)
            uint8 pixels of at most 256 images.
        """
        index_blocks = itertools.batched(range(len(self)), IMAGES_PER_BLOCK, strict=False)
        # Prefetch many blocks, because a network leaves cores idle while it is built and compiled.
        block_bytes = IMAGES_PER_BLOCK * preprocessing.image_size**2 * 3
        executor = ThreadPoolExecutor(1)
        blocks = executor.map(
            lambda indices: self.read_subset(indices, preprocessing),
            index_blocks,
            buffersize=max(1, MAX_PREFETCH_BYTES // block_bytes),
        )
        try:
            with show_progress(description, len(self)) as progress_bar:
                for block in blocks:
                    yield block
                    progress_bar.advance(len(block))
        finally:
            executor.shutdown(cancel_futures=True)

    def read_all(self, preprocessing: Preprocessing) -> np.ndarray:
        """Read and preprocess every image into one array.

        Parameters
        ----------
        preprocessing : Preprocessing
            The image size, bands and white point.

        Returns
        -------
        numpy.ndarray of shape (n_images, image_size, image_size, 3)
            uint8 pixels.

        Raises
        ------
        InputError
            If the array would exceed 16 GiB.
        """
        size = preprocessing.image_size
        if len(self) * size * size * 3 > MAX_STACK_BYTES:
            raise InputError(
                f"{len(self):,} images of {size} px are over the limit of {MAX_STACK_BYTES >> 30} "
                "GiB in memory. Use fewer images or a smaller `image_size`."
            )
        images = np.empty((len(self), size, size, 3), np.uint8)
        for block_index, block in enumerate(self.iterate_blocks(preprocessing)):
            images[block_index * IMAGES_PER_BLOCK :][: len(block)] = block
        return images

    def resolve_white_point(self, preprocessing: Preprocessing) -> Preprocessing:
        """Fill in the white point that was estimated while reading with `preprocessing`.

        Parameters
        ----------
        preprocessing : Preprocessing
            The settings with which the images were read.

        Returns
        -------
        Preprocessing
            Settings that scale other images in the same way. They equal `preprocessing` if it has
            a white point, or if every image read so far was uint8.
        """
        white_point = preprocessing.white or self._white_point_by_bands.get(preprocessing.bands)
        return replace(preprocessing, white=white_point)

    def estimate_side_length(self, preprocessing: Preprocessing) -> int:
        """Estimate the side length of a typical image before it is resized.

        Parameters
        ----------
        preprocessing : Preprocessing
            The settings that select the bands to read.

        Returns
        -------
        int
            The square root of the median area of up to 15 evenly spaced images, in pixels.
        """
        indices = np.unique(np.linspace(0, len(self) - 1, SIDE_LENGTH_SAMPLE_COUNT, dtype=int))
        areas = sorted(
            self.read_raw_image(index, preprocessing.bands)[..., 0].size for index in indices
        )
        return round(areas[len(areas) // 2] ** 0.5)

    def _estimate_white_point(self, bands: Sequence[int] | None) -> float:
        indices = np.random.default_rng(0).permutation(len(self))
        images = (self.read_raw_image(index, bands) for index in indices)
        high_depth_images = (image for image in images if image.dtype != np.uint8)
        image_percentiles = [
            np.percentile(resize_image(image, WHITE_SAMPLE_IMAGE_SIZE), WHITE_PIXEL_PERCENTILE)
            for image in itertools.islice(high_depth_images, WHITE_SAMPLE_COUNT)
        ]
        white_point = float(np.percentile(image_percentiles, WHITE_IMAGE_PERCENTILE)) or 1.0
        if white_point < 0:
            raise InputError(
                f"Pixel values must be mostly >= 0, got a white point of {white_point:.6g}. "
                "Rescale the images so that 0 is black."
            )
        log.info("Images are deeper than 8 bits: reading %.6g as white.", white_point)
        return white_point


class ImageFiles(Images):
    """Read a set of images from files, one image per file.

    Parameters
    ----------
    paths : sequence of pathlib.Path
        The image files, in order. None is opened until it is read.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        super().__init__()
        self.paths = paths

    def __len__(self) -> int:
        return len(self.paths)

    def read_raw_image(self, index: int, bands: Sequence[int] | None) -> np.ndarray:
        """Decode the file at `index`. See `Images.read_raw_image`."""
        return read_pixels(self.paths[index], bands)


class ImageArray(Images):
    """Read a set of images from an array in memory.

    Parameters
    ----------
    array : numpy.ndarray of shape (n_images, height, width, n_bands)
        Pixels of any numeric type. If the maximum is in (1, 255], the default white point is 255.

    Raises
    ------
    InputError
        If `array` is not numeric.
    """

    def __init__(self, array: np.ndarray) -> None:
        super().__init__()
        self.array = np.asarray(array)
        if self.array.dtype.kind not in "buif":
            raise InputError(
                "`images` must be a directory, a numeric array or `lcr_tf.io.ImageFiles(paths)`, "
                f"got values of dtype {self.array.dtype}."
            )

    def __len__(self) -> int:
        return len(self.array)

    def read_raw_image(self, index: int, bands: Sequence[int] | None) -> np.ndarray:
        """Select the bands of the image at `index`. See `Images.read_raw_image`."""
        if self.array.ndim != 4:
            raise InputError(
                "`images` must have shape (n_images, height, width, n_bands), "
                f"got {self.array.shape}."
            )
        return select_bands(self.array[index], bands, "Each image")

    def _estimate_white_point(self, bands: Sequence[int] | None) -> float:
        if 1 < self.array.max(initial=0) <= 255:
            return 255
        return super()._estimate_white_point(bands)


def read_images(paths: Sequence[Path], size: int, bands: Sequence[int] | None = None) -> np.ndarray:
    """Read image files as 8-bit RGB squares.

    Images deeper than 8 bits are scaled by one white point, which is estimated from them all.

    Parameters
    ----------
    paths : sequence of pathlib.Path
        The image files.
    size : int
        Side length of the output, in pixels. The aspect ratio is not preserved.
    bands : sequence of int, optional
        The red, green and blue bands, numbered from 1. Required for more than four bands.

    Returns
    -------
    numpy.ndarray of shape (len(paths), size, size, 3)
        uint8 pixels.

    Raises
    ------
    InputError
        If a file cannot be decoded, or lacks one of `bands`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from PIL import Image
    >>> from lcr_tf.io import read_images
    >>> Image.new("RGB", (40, 30), "red").save("red.png")
    >>> read_images([Path("red.png")], 8).shape
    (1, 8, 8, 3)
    """
    return ImageFiles(paths).read_all(Preprocessing(size, bands))

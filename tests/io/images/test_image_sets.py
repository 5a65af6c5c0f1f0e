import numpy as np
import pytest

from lcr_tf.errors import InputError
from lcr_tf.io import (
    ImageArray,
    Preprocessing,
)
from lcr_tf.io.images import image_sets


def create_image_array(*pixel_values, dtype="uint16"):
    """Return one uniform 5 × 7 image for each tuple of band values."""
    return ImageArray(np.tile(np.array(pixel_values, dtype)[:, None, None], (1, 5, 7, 1)))


def test_read_all_16_bit_images_share_one_white_point():
    images = create_image_array([4000, 800, 0], [4000, 800, 0], [800, 800, 800])
    pixels = images.read_all(Preprocessing(4))
    assert pixels[1:, 0, 0].tolist() == [[255, 51, 0], [51, 51, 51]]
    assert images.resolve_white_point(Preprocessing(4)).white == 4000


def test_read_all_repeated_with_other_settings_is_independent_of_earlier_calls():
    images = create_image_array([4000, 800, 0, 400])
    settings = [Preprocessing(4, white=800), Preprocessing(4), Preprocessing(4, [2, 3, 4])]
    pixels = [images.read_all(preprocessing)[0, 0, 0].tolist() for preprocessing in settings]
    assert pixels == [[255, 255, 0], [255, 51, 0], [255, 0, 128]]


def test_read_all_negative_pixels_raises():
    with pytest.raises(InputError, match="white point of -5"):
        create_image_array([-20, -10, -5], dtype="float32").read_all(Preprocessing(4))


def test_read_all_more_blocks_than_prefetched_keeps_order(monkeypatch):
    monkeypatch.setattr(image_sets, "IMAGES_PER_BLOCK", 2)
    monkeypatch.setattr(image_sets, "MAX_PREFETCH_BYTES", 1)
    images = create_image_array(*np.arange(7)[:, None], dtype="uint8")
    assert images.read_all(Preprocessing(4))[:, 0, 0, 0].tolist() == list(range(7))

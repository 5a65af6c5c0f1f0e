import numpy as np
import pytest

from lcr_tf.errors import InputError
from lcr_tf.hyperspectral import labelled_pixels
from lcr_tf.io import Cube
from lcr_tf.io.raster import windowed_read

CUBE = np.array([[[10, 1], [20, 2]], [[30, 3], [50, 5]]], float)
TRUTH = np.array([[0, 7], [3, 0]])
EXPECTED_SPECTRA = [[0.25, 0.25], [0.5, 0.5]]


def test_labelled_pixels_several_tiles_scales_by_scene_range(monkeypatch):
    monkeypatch.setattr(windowed_read, "TILE_VALUES", 1)
    pixels = labelled_pixels(CUBE, TRUTH)
    assert pixels.spectra.tolist() == EXPECTED_SPECTRA
    assert (pixels.classes.tolist(), pixels.positions.tolist()) == ([7, 3], [[0, 1], [1, 0]])


@pytest.mark.parametrize("spectrum", [[0, 0], [np.nan, 900], [-9999, -9999], [np.inf, 1]])
def test_labelled_pixels_invalid_pixel_is_excluded_from_range_and_labels(spectrum, caplog):
    cube = Cube(np.concatenate([CUBE, [[spectrum, spectrum]]]), nodata=-9999)
    assert labelled_pixels(cube, np.vstack([TRUTH, [3, 0]])).spectra.tolist() == EXPECTED_SPECTRA
    assert "Excluding 1 labelled" in caplog.text


def test_labelled_pixels_dropped_bad_and_empty_bands_are_excluded():
    extra_bands = np.broadcast_to([np.nan, 1e9, -1e9], (2, 2, 3))
    cube = Cube(np.concatenate([extra_bands, CUBE], axis=2), bad_bands=(1,))
    assert labelled_pixels(cube, TRUTH, drop_bands=[3]).spectra.tolist() == EXPECTED_SPECTRA


def test_labelled_pixels_constant_band_scales_to_zero():
    assert not labelled_pixels(np.dstack([CUBE, np.full((2, 2), 4)]), TRUTH).spectra[:, 2].any()


def test_labelled_pixels_full_int16_range_does_not_overflow():
    table = np.array([[-30000], [30000], [15000]], np.int16)
    assert labelled_pixels(table, [0, 1, 1]).spectra.ravel().tolist() == [0, 1, 0.75]


def test_labelled_pixels_table_has_class_zero_and_no_positions():
    pixels = labelled_pixels(CUBE.reshape(4, 2), [0, 0, 1, 1])
    assert (pixels.classes.tolist(), pixels.positions) == ([0, 0, 1, 1], None)


@pytest.mark.parametrize("drop_bands", [[0], [3], [1, 2]])
def test_labelled_pixels_invalid_drop_bands_raises(drop_bands):
    with pytest.raises(InputError, match="`drop_bands`"):
        labelled_pixels(CUBE, TRUTH, drop_bands)

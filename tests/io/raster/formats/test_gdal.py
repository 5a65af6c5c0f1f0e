import errno

import numpy as np
import pytest
from PIL import Image

from lcr_tf.errors import InputError
from lcr_tf.io import read_cube
from lcr_tf.io.raster.formats.gdal import create_raster

BAND = np.ones((2, 3), np.uint8)
PROFILE = {"height": 2, "width": 3, "count": 1, "dtype": "uint8"}


def test_read_cube_multi_page_tiff_raises(tmp_path):
    page = Image.fromarray(BAND)
    page.save(tmp_path / "a.tif", save_all=True, append_images=[page, page])
    with pytest.raises(InputError, match="3 pages"):
        read_cube(tmp_path / "a.tif")


# GDAL creates a GeoTIFF when it is opened, and a PNG when it is closed.
@pytest.mark.parametrize("driver", ["GTiff", "PNG"])
def test_create_raster_failed_write_raises_os_error(tmp_path, driver):
    path = tmp_path / "missing" / "map"
    with pytest.raises(OSError) as error, create_raster(path, driver, lambda: [BAND], **PROFILE):
        pass
    assert (error.value.errno, error.value.filename) == (errno.ENOSPC, str(path))


def test_create_raster_stored_values_differ_raises_os_error(tmp_path):
    with (
        pytest.raises(OSError, match="could not write"),
        create_raster(tmp_path / "a.tif", "GTiff", lambda: [BAND], **PROFILE) as raster,
    ):
        raster.write(0 * BAND, 1)


def test_create_raster_error_in_block_propagates_and_closes_file(tmp_path):
    with (
        pytest.raises(KeyError),
        create_raster(tmp_path / "a.tif", "GTiff", lambda: [BAND], **PROFILE) as raster,
    ):
        raise KeyError("band")
    assert raster.closed

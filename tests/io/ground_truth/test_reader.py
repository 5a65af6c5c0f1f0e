"""Ground truth in rasters and arrays. Vector files are tested in tests/io/vector."""

import numpy as np
import pytest
import rasterio
import scipy.io

from lcr_tf.errors import InputError
from lcr_tf.io import Cube, read_cube, read_truth

CUBE = np.ones((3, 4, 5), np.int16)
CLASSES = np.array([[0, 2, 0, 0], [0, 0, 0, 9], [2, 0, 0, 0]], np.uint8)
UTM_17 = "+proj=tmerc +lon_0=-81 +k=0.9996 +x_0=500000 +datum=WGS84"


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (CLASSES.T, "Transpose"),
        (np.ones((4, 5)), "bands first"),
        (CLASSES / 4, "0.5, which is not a class code"),
        (-CLASSES.astype(int), "-2, which is not a class code"),
        (0 * CLASSES, "labels no pixel"),
    ],
)
def test_read_truth_invalid_array_raises(tmp_path, array, message):
    np.save(tmp_path / "truth.npy", array)
    with pytest.raises(InputError, match=message):
        read_truth(tmp_path / "truth.npy", Cube(CUBE))


def test_read_truth_two_matlab_arrays_require_variable(tmp_path):
    scipy.io.savemat(tmp_path / "truth.mat", {"train": CLASSES, "test": 2 * CLASSES})
    with pytest.raises(InputError, match=r"read_truth\(variable="):
        read_truth(tmp_path / "truth.mat", Cube(CUBE))
    truth = read_truth(tmp_path / "truth.mat", Cube(CUBE), variable="test")
    assert truth.classes.tolist() == [4, 18, 4]


@pytest.mark.parametrize(
    ("name", "crs", "x_offset"),
    [
        ("truth.img", "EPSG:32617", 0),
        ("truth.tif", UTM_17, 0),
        ("truth.tif", UTM_17.replace("500000", "0"), -500_000),
        ("truth.tif", None, 0),
    ],
)
def test_read_truth_same_grid_in_equivalent_crs_is_accepted(gis, name, crs, x_offset):
    transform = rasterio.Affine.translation(x_offset, 0) @ gis.grid
    path = gis.write_raster(name, CLASSES, crs=crs, transform=transform)
    assert len(read_truth(path, read_cube(gis.write_raster("cube.tif", CUBE))).classes) == 3


def test_read_truth_same_coordinates_in_another_zone_raises(gis):
    path = gis.write_raster("truth.tif", CLASSES, crs="EPSG:32618")
    with pytest.raises(InputError, match="Check the projection"):
        read_truth(path, read_cube(gis.write_raster("cube.tif", CUBE)))

import numpy as np
import pytest
import rasterio
from rasterio.control import GroundControlPoint

from lcr_tf.io import Cube, read_cube, read_truth
from lcr_tf.io.class_maps.legend import Legend
from lcr_tf.io.class_maps.writer import write_map
from lcr_tf.io.raster.formats.gdal import open_raster

CUBE = np.ones((2, 3, 2), "int16")


@pytest.mark.parametrize("max_code", [9, 1000])
@pytest.mark.parametrize("suffix", ["tif", "TIFF", "png", "hdr", "HDR", "npy", "mat"])
def test_write_map_every_format_round_trips_with_metadata(gis, tmp_path, suffix, max_code):
    transform = gis.grid @ rasterio.Affine.rotation(20)
    cube = read_cube(gis.write_raster("cube.tif", CUBE, transform=transform))
    legend = Legend([2, max_code], ["<marsh> & fen, wet", "chêne"], [(9, 80, 7), (200, 0, 50)])
    path = tmp_path / f"map.{suffix}"
    write_map(path, np.array([[0, 2, max_code], [2, 0, 0]], legend.dtype), cube, legend)
    truth = read_truth(path, cube)
    assert (truth.positions.tolist(), list(truth.classes)) == (
        [[0, 1], [0, 2], [1, 0]],
        [2, max_code, 2],
    )
    if suffix not in ("npy", "mat"):
        georeference = read_cube(path).georeference
        assert georeference.crs.to_epsg() == 32617
        assert georeference.transform.almost_equals(transform, 1e-6)
        assert truth.names == dict(zip(legend.codes, legend.names, strict=True))
        if (suffix, max_code) != ("png", 1000):  # a PNG's palette ends at 255
            assert truth.colours == dict(zip(legend.codes, legend.colours, strict=True))


def test_write_map_envi_header_has_class_names_and_no_path(gis, tmp_path):
    cube = read_cube(gis.write_raster("cube.tif", CUBE))
    legend = Legend([1, 2], ["a, {b}", "c"], [(9, 80, 7), (200, 0, 50)])
    write_map(tmp_path / "map.hdr", np.array([[0, 1, 2]] * 2, "uint8"), cube, legend)
    (tmp_path / "map.img.aux.xml").unlink()
    assert read_truth(tmp_path / "map.hdr", cube).names == {1: "a; (b)", 2: "c"}
    assert str(tmp_path) not in (tmp_path / "map.hdr").read_text()


@pytest.mark.parametrize("suffix", ["npy", "mat"])
def test_write_map_failed_array_write_raises_os_error(tmp_path, suffix):
    with pytest.raises(OSError):
        write_map(tmp_path / "missing" / f"map.{suffix}", np.ones((2, 3)), Cube(CUBE))


def test_write_map_cube_with_control_points_copies_them(gis, tmp_path):
    points = [
        GroundControlPoint(row, col, 10 * col, -10 * row) for row, col in ((0, 0), (0, 3), (2, 0))
    ]
    cube = read_cube(gis.write_raster("cube.tif", CUBE, gcps=points, transform=None))
    write_map(tmp_path / "map.tif", np.ones((2, 3), "float32"), cube)
    with open_raster(tmp_path / "map.tif") as raster:
        assert [(point.x, point.y) for point in raster.gcps[0]] == [(0, 0), (30, 0), (0, -20)]
        assert raster.gcps[1].to_epsg() == 32617

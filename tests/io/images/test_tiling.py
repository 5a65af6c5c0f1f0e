import numpy as np
import pytest
import rasterio
from affine import Affine
from rasterio.control import GroundControlPoint
from rasterio.transform import xy

from lcr_tf.errors import InputError
from lcr_tf.io import Preprocessing
from lcr_tf.io.images.tiling import open_scene

PIXELS = np.random.default_rng(0).integers(1, 256, (3, 25, 32)).astype(np.uint8)
ROTATED_TRANSFORM = (
    Affine.translation(500_000, 4_000_000) @ Affine.rotation(20) @ Affine.scale(0.3, -0.3)
)


def write_scene(path, pixels=PIXELS, **profile):
    band_count, height, width = pixels.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, band_count, dtype=pixels.dtype, **profile
    ) as raster:
        raster.write(pixels)
    return path


def test_open_scene_edge_tiles_shift_inwards(tmp_path):
    with open_scene(write_scene(tmp_path / "a.tif"), 10) as scene:
        tiles = scene.read_all(Preprocessing(10))
    corners = [(top, left) for top in (0, 10, 15) for left in (0, 10, 20, 22)]
    expected = [PIXELS[:, top : top + 10, left : left + 10] for top, left in corners]
    np.testing.assert_array_equal(tiles, np.moveaxis(expected, 1, -1))


@pytest.mark.parametrize(("dtype", "fill_value", "nodata"), [("u1", 0, 0), ("f4", np.nan, None)])
def test_write_map_keeps_georeference_and_skips_nodata(tmp_path, dtype, fill_value, nodata):
    pixels = PIXELS.astype(dtype)
    pixels[:, :10, :13] = fill_value
    path = write_scene(
        tmp_path / "a.tif", pixels, nodata=nodata, crs="EPSG:32611", transform=ROTATED_TRANSFORM
    )
    with open_scene(path, 10) as scene:
        scene.write_map(
            tmp_path / "map.tif", np.c_[scene.tile_indices, -scene.tile_indices], ["é", "b"], {}
        )
    with rasterio.open(tmp_path / "map.tif") as result:
        assert (result.crs, result.descriptions) == ("EPSG:32611", ("é", "b"))
        np.testing.assert_array_equal(result.read(1).ravel(), [np.nan, *range(1, 12)])
        assert next(result.sample([xy(ROTATED_TRANSFORM, 11, 29)])).tolist() == [6, -6]


@pytest.mark.parametrize(
    ("fourth_band", "tile_count"), [(PIXELS[:1], 12), (np.full((1, 25, 32), 255), 11)]
)
def test_open_scene_fourth_band_masks_only_if_true_alpha(tmp_path, fourth_band, tile_count):
    pixels = np.concatenate([PIXELS, fourth_band]).astype(np.uint8)
    pixels[3, :10, :10] = 0
    with open_scene(write_scene(tmp_path / "a.tif", pixels), 10) as scene:
        assert (scene.raster.colorinterp[3].name, len(scene)) == ("alpha", tile_count)


def test_write_map_scales_control_points_to_grid(tmp_path):
    points = [GroundControlPoint(r, c, 7 + c, 50 - r) for r, c in ((0, 0), (20, 0), (0, 30))]
    with open_scene(write_scene(tmp_path / "a.tif", gcps=points, crs="EPSG:4326"), 10) as scene:
        scene.write_map(tmp_path / "map.tif", np.zeros((12, 1)), ["a"], {})
    with rasterio.open(tmp_path / "map.tif") as result:
        scaled_points = [(point.row, point.col, point.x, point.y) for point in result.gcps[0]]
    assert scaled_points == [(0, 0, 7, 50), (2, 0, 7, 30), (0, 3, 37, 50)]


def test_open_scene_smaller_than_tile_gives_one_tile(tmp_path):
    with open_scene(write_scene(tmp_path / "a.tif"), 256) as scene:
        assert scene.read_all(Preprocessing(8)).shape == (1, 8, 8, 3)


def test_open_scene_too_many_tiles_raises(tmp_path):
    profile = {"dtype": "uint8", "tiled": True, "sparse_ok": True}
    rasterio.open(tmp_path / "a.tif", "w", "GTiff", 20_000, 20_000, 1, **profile).close()
    with pytest.raises(InputError, match="over the limit"), open_scene(tmp_path / "a.tif", 8):
        pass

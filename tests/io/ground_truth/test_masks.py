import numpy as np
from shapely import box

from lcr_tf.io import read_cube
from lcr_tf.io.ground_truth.masks import load_mask


def test_load_mask_polygons_raster_and_array_give_same_mask(gis):
    cube = read_cube(gis.write_raster("cube.tif", np.ones((3, 5, 2), "int16")))
    expected = np.zeros((3, 5), bool)
    expected[0, :2] = expected[2, 3:] = True
    for source in (
        gis.write_shapes(
            "mask.geojson", [box(0.2, 0.2, 2.2, 1.2), box(3.1, 2.1, 9, 9)], "EPSG:4326"
        ),
        gis.write_raster("mask.tif", np.where(expected, 3, 255).astype("uint8"), nodata=255),
        np.where(expected, 1, np.nan),
    ):
        np.testing.assert_array_equal(load_mask(source, cube), expected)

import math

import numpy as np
import pytest
import rasterio

from lcr_tf.io.raster.georeference import Georeference


@pytest.mark.parametrize(
    ("epsg", "pixel_size", "origin", "square_metres", "tolerance"),
    [
        (32617, 30, (520_000, 3_160_000), 900, 0),
        (2236, 100, (700_000, 1_500_000), (100 * 1200 / 3937) ** 2, 1e-9),  # US survey feet
        (4326, 0.001, (10, 60), 55.800 * 111.412, 1e-3),  # tabulated km per degree at 60° north
        (3857, 10, (0, 8_399_738), 100 * math.cos(math.radians(60)) ** 2, 1e-2),
    ],
)
def test_pixel_areas_any_crs_match_ground_area(epsg, pixel_size, origin, square_metres, tolerance):
    transform = rasterio.Affine(pixel_size, 0, origin[0], 0, -pixel_size, origin[1])
    areas = Georeference(rasterio.CRS.from_epsg(epsg), transform).compute_pixel_areas(2, 3)
    np.testing.assert_allclose(areas, square_metres, rtol=tolerance)

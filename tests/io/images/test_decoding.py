import numpy as np
import pytest
import rasterio
from PIL import Image

from lcr_tf.errors import InputError
from lcr_tf.io import (
    read_images,
)


def write_tiff(path, values, dtype):
    bands = np.broadcast_to(np.array(values, dtype)[:, None, None], (len(values), 5, 7))
    with rasterio.open(path, "w", "GTiff", 7, 5, len(values), dtype=dtype) as raster:
        raster.write(bands)
    return path


@pytest.mark.parametrize(
    ("mode", "suffix", "expected"),
    [
        ("RGB", "bmp", [204, 102, 51]),
        ("RGBA", "png", [204, 102, 51]),
        ("P", "png", [204, 102, 51]),
        ("RGB", "TIF", [204, 102, 51]),
        ("L", "png", [127] * 3),
        ("L", "jpg", [127] * 3),
    ],
)
def test_read_images_any_mode_gives_rgb_square(tmp_path, mode, suffix, expected):
    Image.new("RGB", (9, 13), (204, 102, 51)).convert(mode).save(tmp_path / f"a.{suffix}")
    pixels = read_images([tmp_path / f"a.{suffix}"], 8)
    assert (pixels.shape, pixels.dtype) == ((1, 8, 8, 3), np.uint8)
    assert (pixels == expected).all()


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp"])
def test_read_images_1_bit_image_scales_to_255(tmp_path, suffix):
    Image.new("1", (9, 5), 1).save(tmp_path / f"a.{suffix}")
    assert (read_images([tmp_path / f"a.{suffix}"], 4) == 255).all()


@pytest.mark.parametrize(
    ("image_format", "name"),
    [("JPEG", "a.png"), ("PNG", "a.jpg"), ("TIFF", "a.png"), ("GIF", "a.jpg")],
)
def test_read_images_wrong_suffix_detects_format_from_content(tmp_path, image_format, name):
    Image.new("L", (9, 5), 100).save(tmp_path / name, image_format)
    assert (read_images([tmp_path / name], 4) == 100).all()


@pytest.mark.parametrize("content", ["%!PS-Adobe-3.0 EPSF-3.0\n", "<VRTDataset rasterXSize="])
def test_read_images_postscript_or_vrt_content_raises(tmp_path, content):
    (tmp_path / "a.jpg").write_text(content)
    with pytest.raises(InputError, match="not recognized"):
        read_images([tmp_path / "a.jpg"], 4)


def test_read_images_fourth_band_marked_alpha_keeps_rgb_values(tmp_path):
    path = write_tiff(tmp_path / "a.tif", [10, 20, 30, 0], "uint8")
    with rasterio.open(path) as raster:
        assert raster.colorinterp[3].name == "alpha"
    assert read_images([path], 4)[0, 0, 0].tolist() == [10, 20, 30]
    assert read_images([path], 4, [4, 1, 2])[0, 0, 0].tolist() == [0, 10, 20]


@pytest.mark.slow
@pytest.mark.filterwarnings("error::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "bmp"])
def test_read_images_above_pillow_pixel_limit_succeeds(tmp_path, suffix):
    mosaic = Image.new("L", (20_000, 9_000), 50)
    mosaic.paste(200, (10_000, 0, 20_000, 9_000))
    mosaic.save(tmp_path / f"a.{suffix}", compress_level=1, compression="packbits")
    assert mosaic.width * mosaic.height > 2 * Image.MAX_IMAGE_PIXELS
    assert read_images([tmp_path / f"a.{suffix}"], 8)[0, 0, [0, -1], 0].tolist() == [50, 200]


def test_read_images_above_pixel_limit_raises(tmp_path):
    profile = {"dtype": "uint8", "tiled": True, "sparse_ok": True}
    rasterio.open(tmp_path / "a.tif", "w", "GTiff", 50_000, 50_000, 3, **profile).close()
    with pytest.raises(InputError, match="over the limit"):
        read_images([tmp_path / "a.tif"], 8)


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg", "bmp", "webp"])
def test_read_images_truncated_file_raises(tmp_path, suffix):
    path = tmp_path / f"cut.{suffix}"
    Image.effect_noise((64, 64), 50).convert("RGB").save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"cut.{suffix} cannot be read"):
        read_images([path], 4)


def test_read_images_corrupt_png_raises(tmp_path):
    Image.effect_noise((64, 64), 50).convert("RGB").save(path := tmp_path / "a.png")
    path.write_bytes(path.read_bytes()[:2000] + bytes(500) + path.read_bytes()[2500:])
    with pytest.raises(InputError, match="cannot be read"):
        read_images([path], 4)


def test_read_images_multipage_tiff_raises(tmp_path):
    red, *other_bands = Image.new("RGB", (9, 5), (1, 2, 3)).split()
    red.save(tmp_path / "a.tif", save_all=True, append_images=other_bands)
    with pytest.raises(InputError, match="has 3 pages"):
        read_images([tmp_path / "a.tif"], 4)


def test_read_images_five_bands_requires_bands(tmp_path):
    path = write_tiff(tmp_path / "a.tif", [1, 2, 3, 4, 5], "uint8")
    with pytest.raises(InputError, match="has 5 bands"):
        read_images([path], 4)
    assert read_images([path], 4, [5, 3, 2])[0, 0, 0].tolist() == [5, 3, 2]


@pytest.mark.parametrize("name", ["broken.jpg", "broken.tif"])
def test_read_images_lfs_pointer_error_names_file(tmp_path, name):
    (tmp_path / name).write_text("version https://git-lfs")
    with pytest.raises(InputError, match=f"{name}.*git-lfs"):
        read_images([tmp_path / name], 4)


def test_read_images_sidecar_nodata_value_becomes_black(tmp_path):
    image = write_tiff(tmp_path / "a.tif", [4000, 65535, 800], "uint16")
    band = '<PAMRasterBand band="1"><NoDataValue>65535</NoDataValue></PAMRasterBand>'
    (tmp_path / "a.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    assert read_images([image], 4)[0, 0, 0].tolist() == [255, 0, 51]

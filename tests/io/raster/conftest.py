import h5py
import numpy as np
import pytest
import rasterio
import scipy.io


@pytest.fixture(scope="session")
def write_envi(tmp_path_factory):
    """Return a function that writes a.hdr and a.img to a new directory, and returns a.hdr."""

    def write_pair(array, interleave="bsq", byte_order=0, extra_fields=""):
        header_path = tmp_path_factory.mktemp("envi") / "a.hdr"
        axes = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}[interleave]
        values = array.transpose(axes).astype("<>"[byte_order] + "i2")
        header_path.with_suffix(".img").write_bytes(b"skip" + values.tobytes())
        height, width, band_count = array.shape
        header_path.write_text(
            f"ENVI\nsamples = {width}\nlines = {height}\nbands = {band_count}\nheader offset = 4\n"
            f"data type = 2\ninterleave = {interleave}\nbyte order = {byte_order}\n{extra_fields}"
        )
        return header_path

    return write_pair


@pytest.fixture(scope="session", params=["npy", "mat", "mat73", "tif", "hdr", "img"])
def write_in_format(request, tmp_path_factory, write_envi):
    """Return a function that writes an array and returns its path, once for every format."""
    file_format = request.param

    def write_array(array):
        if file_format in ("hdr", "img"):
            return write_envi(np.atleast_3d(array)).with_suffix(f".{file_format}")
        path = tmp_path_factory.mktemp("array") / f"a.{file_format.removesuffix('73')}"
        if file_format == "npy":
            np.save(path, array)
        elif file_format == "mat":
            scipy.io.savemat(path, {"scene": array, "wavelengths": np.arange(5), "note": "text"})
        elif file_format == "mat73":
            with h5py.File(path, "w", userblock_size=512) as file:
                file["scene"] = array.T
        else:
            bands = np.atleast_3d(array).transpose(2, 0, 1)
            with rasterio.open(path, "w", "GTiff", *bands.shape[::-1], dtype=array.dtype) as raster:
                raster.write(bands)
        return path

    return write_array

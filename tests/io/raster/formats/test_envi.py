import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcr_tf.errors import InputError
from lcr_tf.io import read_cube

CUBE = np.arange(3 * 4 * 5, dtype=np.int16).reshape(3, 4, 5)


@pytest.mark.parametrize("byte_order", [0, 1])
@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
def test_read_cube_every_layout_gives_values_and_metadata(write_envi, interleave, byte_order):
    fields = "wavelength = {4,5,6,7,8}\nbbl = {1,0,1,1,0}\ndata ignore value = -9\n"
    array = 1000 * (CUBE - 30)  # both signs, and both bytes in use
    cube = read_cube(write_envi(array, interleave, byte_order, fields))
    np.testing.assert_array_equal(np.asarray(cube.data), array)
    assert (cube.wavelengths.tolist(), cube.bad_bands, cube.nodata) == ([4, 5, 6, 7, 8], (1, 4), -9)


def test_read_cube_truncated_data_file_raises(write_envi):
    data_path = write_envi(CUBE).with_suffix(".img")
    data_path.write_bytes(data_path.read_bytes()[:-2])
    with pytest.raises(InputError, match="truncated"):
        read_cube(data_path.with_suffix(".hdr"))


@pytest.mark.parametrize(
    ("fields", "wavelengths", "bad_bands", "nodata"),
    [
        ("description =\nwavelength = {}\nbbl =\ndata ignore value = \n", None, (), None),
        ("band names = {a,a,a,,b}\nwavelength = {5,5,6,7,8,}\n", [5, 5, 6, 7, 8], (), None),
        ("BBL={1.0 0.0e+00\r\n1 1 1}\r\nData Ignore Value = {-9}\r\n", None, (1,), -9),
        ("description = {\nbands = 9}\n; bbl = {0,0,0,0,0}\n", None, (), None),
    ],
)
def test_read_cube_irregular_fields_are_parsed(write_envi, fields, wavelengths, bad_bands, nodata):
    cube = read_cube(write_envi(CUBE, extra_fields=fields))
    np.testing.assert_array_equal(np.asarray(cube.data), CUBE)
    np.testing.assert_array_equal(cube.wavelengths, wavelengths)
    assert (cube.bad_bands, cube.nodata) == (bad_bands, nodata)


def test_read_cube_edited_header_overrides_stale_sidecar(write_envi):
    header_path = write_envi(CUBE, extra_fields="bbl = {1,1,1,1,0}")
    metadata = '<Metadata domain="ENVI"><MDI key="bbl">{0,1,1,1,1}</MDI></Metadata>'
    header_path.with_name("a.img.aux.xml").write_text(f"<PAMDataset>{metadata}</PAMDataset>")
    assert read_cube(header_path).bad_bands == (4,)


@given(
    prefix=st.sampled_from(["", "\ufeff", "\n\n", "\ufeff \r\n"]),
    indent=st.sampled_from(["", "  ", "\t"]),
    equals=st.sampled_from(["=", " = ", "\t=\t", "   =   "]),
    newline=st.sampled_from(["\n", "\r\n", "\r", " \n\n", "\t\n"]),
    convert_case=st.sampled_from([str, str.upper, str.lower, str.title]),
    file_name=st.sampled_from(["a.hdr", "a.img"]),
)
def test_read_cube_any_whitespace_and_case_gives_same_rotated_grid(
    write_envi, prefix, indent, equals, newline, convert_case, file_name
):
    map_info = "map info = {UTM, 1, 1, 500000, 4000000, 10, 10, 17, North, WGS-84, rotation = 90}"
    header_path = write_envi(CUBE, "bil", byte_order=1, extra_fields=map_info)
    lines = [
        indent + convert_case(line).replace(" = ", equals)
        for line in header_path.read_text().split("\n")
    ]
    header_path.write_bytes(content := (prefix + newline.join(lines) + newline).encode())

    cube = read_cube(header_path.with_name(file_name))
    np.testing.assert_array_equal(np.asarray(cube.data), CUBE)
    # After an anticlockwise rotation, col increases northwards and row eastwards.
    assert cube.georeference.transform @ (4, 3) == pytest.approx((500_030, 4_000_040))
    assert cube.georeference.crs == "EPSG:32617"
    assert set(cube.files) == set(header_path.parent.iterdir())
    assert header_path.read_bytes() == content


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("interleave = bip", "", "'interleave' must be"),
        ("byte order = 1", "byte order = big", "one of 0, 1"),
        ("data type = 2", "data type =", "'data type' must be"),
        ("data type = 2", "data type = 1", "Check 'data type'"),
        ("lines = 3", "lines = 3000000000", "truncated"),
        ("ENVI", "BYTEORDER I", "begins with b'BYTEORDER"),
        ("samples", "bbl = {1,0}\nsamples", "each of the 5 bands"),
    ],
)
def test_read_cube_header_that_gdal_would_misread_raises(write_envi, old, new, message):
    header_path = write_envi(CUBE, "bip", byte_order=1)
    header_path.write_text(header_path.read_text().replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_cube(header_path)

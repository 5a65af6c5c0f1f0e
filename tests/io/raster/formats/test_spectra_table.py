import pytest

from lcr_tf.errors import InputError
from lcr_tf.io import read_cube
from lcr_tf.io.raster.cube import SpectraTable


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("b1;b2\n0,5;2\n3;4\n", [[0.5, 2], [3, 4]]),
        (",b1,b2\n0,5,2\n1,3,4\n", [[5, 2], [3, 4]]),
        ("Site 4\nSample ID,b1,b2,Class\nA,5,2,7\nB,3,4,8\n", [[5, 2], [3, 4]]),
        ("5 2\n\n3 4\n", [[5, 2], [3, 4]]),
        ("b1,b2\n1.200,980\n0,750\n", [[1.2, 980], [0, 750]]),
        ("b1,b2\n1.200,0.250\n980,1.500\n", [[1.2, 0.25], [980, 1.5]]),
    ],
)
def test_read_cube_table_returns_band_columns_only(tmp_path, text, expected):
    (tmp_path / "spectra.csv").write_text(text)
    table = read_cube(tmp_path / "spectra.csv")
    assert isinstance(table, SpectraTable)
    assert (table.pixel_shape, table.data[:, 0].tolist()) == ((2,), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('b1,b2\n"1,500",900\n3,4\n', "'1,500' may mark thousands or decimals"),
        ("b1;b2\n1.200;2.400\n980;2.210\n", "'1.200' may mark thousands or decimals"),
        ("id,b1,b2\nA,5,2\nB,3,4\nTotal,8,6\n", "line 4: the row 'Total'"),
        ("b1,b2\n5,2\n#DIV/0!,4\n", "line 3: '#DIV/0!' is not a number"),
    ],
)
def test_read_cube_ambiguous_or_invalid_table_raises(tmp_path, text, message):
    (tmp_path / "spectra.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_cube(tmp_path / "spectra.csv")

import numpy as np
import pytest

from lcr_tf.errors import InputError
from lcr_tf.io import Cube, read_cube, read_truth

CUBE = Cube(np.ones((3, 4, 5)))
SPECTRA = Cube.from_array(np.ones((3, 2)))


@pytest.fixture
def read_labels(tmp_path):
    """Return a function that reads CSV text as ground truth, into (row, col, class) tuples."""

    def read(text, cube):
        (tmp_path / "truth.csv").write_text(text, encoding="utf-8")
        truth = read_truth(tmp_path / "truth.csv", cube)
        return list(zip(truth.rows, truth.cols, truth.classes, strict=True))

    return read


def test_read_truth_pixel_records_are_sorted_and_case_insensitive(read_labels):
    labels = read_labels("Class;Col;Row\nMarsh;0;2\nmarsh;1;0\n\noak;3;1\n", CUBE)
    assert labels == [(0, 1, "Marsh"), (1, 3, "oak"), (2, 0, "Marsh")]


@pytest.mark.parametrize("spelling", ["che\u0302ne", "ｃｈêｎｅ"])
def test_read_truth_name_in_another_unicode_form_is_same_class(read_labels, spelling):
    labels = read_labels(f"row,col,class\n0,0,chêne\n0,1,{spelling}\n", CUBE)
    assert labels == [(0, 0, "chêne"), (0, 1, "chêne")]


@pytest.mark.parametrize(
    "text",
    [
        "class\n0\n7\n8\n",
        ",cover\n0,0\n1,7\n2,8\n",
        "Site 4\n\nLabel\n0\n7\n8\n",
        "row,col,class\n2,0,8\n0,0,0\n1,0,7\n",
    ],
)
def test_read_truth_for_spectra_gives_one_class_per_row_including_zero(read_labels, text):
    assert read_labels(text, SPECTRA) == [(0, 0, 0), (1, 0, 7), (2, 0, 8)]


def test_read_truth_missing_value_among_numbers_is_unlabelled(read_labels):
    assert read_labels("class\n1\nNA\n2\n", SPECTRA) == [(0, 0, 1), (2, 0, 2)]


def test_read_truth_from_file_of_spectra_uses_its_class_column(tmp_path):
    path = tmp_path / "spectra.csv"
    path.write_text("Site 4\nSample ID,b1,b2,Class\nA,5,2,7\nB,3,4,8\n")
    assert read_truth(path, read_cube(path)).classes.tolist() == [7, 8]


@pytest.mark.parametrize(
    ("text", "cube", "message"),
    [
        # Classes with IDs are never matched to the spectra by order.
        ("id,class\nB,8\nA,7\nC,7\n", SPECTRA, "one column with a class for each spectrum"),
        # A header never counts in place of a missing class.
        ("class\noak\n\noak\n", SPECTRA, "has 3 pixels"),
        ("cover\n1\n\n2\n", SPECTRA, "has 3 pixels"),
        ("class\n1\n#DIV/0!\n2\n", SPECTRA, "spreadsheet error '#DIV/0!'"),
        ("row,col,class\n0,0,oak\n0,1,#N/A\n", CUBE, "spreadsheet error '#N/A'"),
        ("row,col,class\n0.5,0,1\n", CUBE, "line 2: expected an integer row"),
        ("row,col,class\n3,0,1\n", CUBE, "row 3, col 0 is outside"),
        ("row,col,class\n0,0,1\n0,0,2\n", CUBE, "lines 2 and 3"),
    ],
)
def test_read_truth_invalid_table_raises(read_labels, text, cube, message):
    with pytest.raises(InputError, match=message):
        read_labels(text, cube)

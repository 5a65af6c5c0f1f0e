import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from lcr_tf.errors import InputError
from lcr_tf.io import Cube, read_cube, read_truth

CUBE = np.arange(3 * 4 * 5, dtype=np.int16).reshape(3, 4, 5)


def test_read_cube_every_format_indexes_like_numpy(write_in_format):
    data = read_cube(write_in_format(CUBE)).data
    np.testing.assert_array_equal(np.asarray(data), CUBE)
    for key in (1, np.s_[1:, ::2], np.s_[..., -1], np.s_[::-1, 2, 1:3], np.s_[[0, 2], [3, 1]]):
        np.testing.assert_array_equal(data[key], CUBE[key])


@settings(max_examples=8)
@given(array=arrays(np.int16, array_shapes(min_dims=3, max_dims=3, min_side=2, max_side=5)))
def test_read_cube_arbitrary_array_round_trips(write_in_format, array):
    np.testing.assert_array_equal(np.asarray(read_cube(write_in_format(array)).data), array)


def test_read_truth_every_cube_format_gives_same_labels(write_in_format):
    classes = np.array([[0, 2, 0, 0], [0, 0, 0, 9], [2, 0, 0, 0]], np.uint8)
    truth = read_truth(write_in_format(classes), Cube(CUBE))
    assert truth.positions.tolist() == [[0, 1], [1, 3], [2, 0]]
    assert truth.classes.tolist() == [2, 9, 2]


@pytest.mark.parametrize("name", ["a.mat", "a.npy", "a.tif", "a.hdr", "a.img", "a.csv"])
@pytest.mark.parametrize("text", ["version https://git-lfs.github.com", "<!DOCTYPE html><html>"])
def test_read_cube_lfs_pointer_or_web_page_raises_with_leading_bytes(write_envi, name, text):
    directory = write_envi(CUBE).parent
    (directory / name).write_text(text + "\n1,2" * 100)
    with pytest.raises(InputError, match=f"{name}.*begins with b'{text}"):
        read_cube(directory / name.replace(".img", ".hdr"))


@pytest.mark.parametrize("shape", [(100_000, 100_000, 3), (100_000, 100_000), (3, 3, 5001)])
def test_read_cube_over_size_limit_raises_before_reading(tmp_path, shape):
    with h5py.File(tmp_path / "a.mat", "w") as file:
        file.create_dataset("scene", shape[::-1], "u2", chunks=True)
    with pytest.raises(InputError, match="limit"):
        read_cube(tmp_path / "a.mat")


@pytest.mark.parametrize("check_every_row", [False, True])
@pytest.mark.parametrize(
    ("second_value", "signed", "expected", "expects_warning"),
    [
        (1, None, -3, True),
        (1, False, 65533, False),
        (40000, None, 65533, False),
        (40000, True, -3, False),
    ],
)
def test_read_cube_uint16_is_reinterpreted_by_rule_or_keyword(
    tmp_path, caplog, second_value, signed, expected, expects_warning, check_every_row
):
    array = CUBE.astype(np.uint16)
    array[0, 0, :2] = 65533, second_value
    np.save(tmp_path / "a.npy", array)
    cube = read_cube(tmp_path / "a.npy", signed=signed, check_every_row=check_every_row)
    assert cube.data[0, 0, 0] == expected
    assert ("`read_cube(signed=False)`" in caplog.text) == expects_warning


def test_read_cube_npy_with_pickled_objects_raises(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[{}]]))
    with pytest.raises(InputError, match="cannot be read"):
        read_cube(tmp_path / "a.npy")


def test_read_cube_indian_pines_has_published_size(locate_real_data):
    cube = read_cube(locate_real_data("indian-pines", "cube"))
    truth = read_truth(locate_real_data("indian-pines", "truth"), cube)
    assert cube.data.shape == (145, 145, 200)
    assert (len(truth.classes), truth.classes.max()) == (10249, 16)

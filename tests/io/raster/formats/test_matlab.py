import h5py
import numpy as np
import pytest
import scipy.io

from lcr_tf.errors import InputError
from lcr_tf.io import read_cube

CUBE = np.arange(3 * 4 * 5, dtype=np.int16).reshape(3, 4, 5)


def test_read_cube_array_in_struct_raises(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"scene": {"cube": CUBE}})
    with pytest.raises(InputError, match="not in a struct"):
        read_cube(tmp_path / "a.mat")


def test_read_cube_links_to_another_file_are_ignored(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w") as file:
        file["scene"] = CUBE.T
    with h5py.File(tmp_path / "b.mat", "w") as file:
        file["linked"] = h5py.ExternalLink(tmp_path / "a.mat", "scene")
        file.create_dataset("external", (2, 2, 2), "u1", external=[(tmp_path / "a.mat", 0, 8)])
    with pytest.raises(InputError, match="Its arrays: none"):
        read_cube(tmp_path / "b.mat")


def test_read_cube_two_cubes_require_variable(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"raw": CUBE, "corrected": CUBE + 1})
    with pytest.raises(InputError, match=r"read_cube\(variable="):
        read_cube(tmp_path / "a.mat")
    assert read_cube(tmp_path / "a.mat", variable="corrected").data[0, 0, 0] == 1

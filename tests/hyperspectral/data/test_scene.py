from dataclasses import replace

import numpy as np

from lcr_tf.datasets import DATASETS, ksc
from lcr_tf.hyperspectral.data.scene import open_cube_file
from lcr_tf.io.files import compute_sha256


def test_open_cube_file_with_hash_of_ksc_reads_int16(tmp_path, monkeypatch):
    path = tmp_path / "cube.npy"
    np.save(path, np.full((2, 2, 3), 65_535, np.uint16))  # too many for the general rule
    assert open_cube_file(path).data[0, 0, 0] == 65_535

    part = DATASETS["ksc"].parts["cube"]
    part = replace(part, sources=(replace(part.sources[0], hash=compute_sha256(path)),))
    monkeypatch.setitem(DATASETS["ksc"].parts, "cube", part)
    monkeypatch.setattr(ksc, "_CUBE_BYTES", path.stat().st_size)
    assert open_cube_file(path).data[0, 0, 0] == -1
    assert open_cube_file(path, signed=False).data[0, 0, 0] == 65_535

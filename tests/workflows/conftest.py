import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.io

from lcr_tf.datasets import DATASETS
from lcr_tf.datasets.catalogue import Source
from lcr_tf.datasets.samples import generate_cube


@pytest.fixture
def generated_data_directory(tmp_path, samples, server, monkeypatch):
    """Lay out generated data as UCM and KSC's ten-class part. Downloads get a local 404."""
    directory = tmp_path / "data"
    shutil.copytree(samples["images"], directory / DATASETS["ucm"].parts["images"].path)
    labels = pd.read_csv(samples["labels"])[:80]
    labels.to_csv(directory / "ucm/LandUse_Multilabeled.txt", index=False)
    classes = np.arange(10).repeat(40)[:, np.newaxis]
    (directory / "ksc").mkdir()
    table = np.hstack([generate_cube(classes, 176)[:, 0], classes])
    scipy.io.savemat(directory / "ksc/testKSC1.mat", {"table": table})
    monkeypatch.setenv("LCR_TF_DATA", str(directory))
    for dataset in DATASETS.values():
        for role, part in list(dataset.parts.items()):
            sources = (Source(f"{server.url}/{part.path}", None),)
            monkeypatch.setitem(dataset.parts, role, replace(part, sources=sources))
    return directory

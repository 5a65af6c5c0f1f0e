import pytest

from lcr_tf import aerial
from lcr_tf.datasets.samples import generate_images


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """Return a robust model that was trained on generated images with 15% label noise."""
    images, labels = generate_images(300)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("LCR_TF_CACHE", str(tmp_path_factory.mktemp("cache")))
        return aerial.train(images, aerial.corrupt_labels(labels, 0.15), backbone="tiny")

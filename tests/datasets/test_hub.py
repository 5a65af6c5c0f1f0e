import hashlib
from unittest.mock import Mock

import pytest

from lcr_tf.datasets import get_cache_directory
from lcr_tf.datasets.hub import locate_hub_weights
from lcr_tf.errors import DataNotFoundError


def test_locate_hub_weights_offline_names_path_that_accepts_manual_copy(monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", Mock(side_effect=ConnectionError))
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", Mock(return_value=None))
    weights_path = get_cache_directory() / "resnet18/model.safetensors"
    with pytest.raises(DataNotFoundError) as error_info:
        locate_hub_weights("resnet18")
    assert str(weights_path) in str(error_info.value)
    weights_path.parent.mkdir()
    weights_path.touch()
    assert locate_hub_weights("resnet18") == weights_path


@pytest.mark.parametrize(("content", "download_count"), [(b"weights", 0), (b"weightz", 2)])
def test_locate_hub_weights_cached_blob_is_downloaded_again_only_if_corrupt(
    monkeypatch, tmp_path, content, download_count
):
    (stored_path := tmp_path / ("0" * 64)).write_bytes(content)
    (blob_path := tmp_path / hashlib.sha256(b"weights").hexdigest()).symlink_to(stored_path)
    (cached_path := tmp_path / "model.safetensors").symlink_to(blob_path)
    download = Mock(return_value=str(cached_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: str(cached_path))
    locate_hub_weights("resnet18")
    force_flags = [call.kwargs["force_download"] for call in download.call_args_list]
    assert force_flags == [True] * download_count

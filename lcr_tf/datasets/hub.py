"""Pretrained networks from the Hugging Face Hub, stored in the cache of its client."""

import logging
import re
from pathlib import Path

from lcr_tf.datasets.download import describe_search_paths, find_first_existing
from lcr_tf.errors import DataNotFoundError, InputError
from lcr_tf.io.atomic_write import wrap_write_errors
from lcr_tf.io.files import compute_sha256

HUB_MODELS = {
    "dinov2-small": "facebook/dinov2-small",
    "resnet18": "timm/resnet18.a1_in1k",
    "resnet50": "timm/resnet50.a1_in1k",
}
CONFIG_FILE_NAME, WEIGHTS_FILE_NAME = "config.json", "model.safetensors"

log = logging.getLogger(__name__)


def locate_hub_weights(name: str) -> Path:
    """Return the path of a network's weights, and download them if they are missing or corrupt.

    A copy in the subdirectory `name` of ``LCR_TF_DATA`` or of the package's cache is preferred.

    Parameters
    ----------
    name : str
        A key of `HUB_MODELS`.

    Returns
    -------
    pathlib.Path
        The path of ``model.safetensors``. A download has ``config.json`` in the same directory.

    Raises
    ------
    DataNotFoundError
        If the download fails. The message says where to save the files manually.
    """
    if local_path := find_first_existing(f"{name}/{WEIGHTS_FILE_NAME}"):
        return local_path
    # Slow to import.
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    repository = HUB_MODELS[name]
    try:
        for file_name in (CONFIG_FILE_NAME, WEIGHTS_FILE_NAME):
            cache_entry = try_to_load_from_cache(repository, file_name)
            path = cache_entry if isinstance(cache_entry, str) else ""
            if not path or _is_corrupt(Path(path)):
                with wrap_write_errors(Path(constants.HF_HUB_CACHE)):
                    path = hf_hub_download(repository, file_name, force_download=bool(path))
    except InputError:
        raise
    except Exception as error:  # the client's errors have no common exception class
        raise DataNotFoundError(
            f"The weights of {name} are not on this machine, and could not be downloaded. Get "
            f"{WEIGHTS_FILE_NAME} and {CONFIG_FILE_NAME} from https://huggingface.co/{repository}. "
            "Save the first as "
            f"{describe_search_paths(f'{name}/{WEIGHTS_FILE_NAME}')}, and the second beside it."
        ) from error
    return Path(path)


def _is_corrupt(cached_path: Path) -> bool:
    """Verify a file against the SHA-256 that names its blob, which the client never does."""
    # Follow one link only: the blob may itself link to a store that uses another hash.
    blob_name = cached_path.readlink().name if cached_path.is_symlink() else ""
    if not re.fullmatch("[0-9a-f]{64}", blob_name) or compute_sha256(cached_path) == blob_name:
        return False
    log.warning("%s does not match its SHA-256, so it is downloaded again.", cached_path)
    return True

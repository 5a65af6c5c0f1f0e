"""The workflows of ``lcr-tf data list`` and ``lcr-tf data fetch``."""

from pathlib import Path
from typing import Any

from lcr_tf.datasets import DATASETS, find_local, get_cache_directory, locate
from lcr_tf.datasets.samples import get_sample_paths, write_samples
from lcr_tf.validation import check_choice

SAMPLES_NAME = "samples"


def list_data() -> list[dict[str, Any]]:
    """List every data set and the generated samples, without downloading anything.

    Returns
    -------
    list of dict
        For each data set, its "name", "description", "credit" and "paths". The last is a dict of
        paths by role, or None if the data set is not on this machine.
    """
    rows = [
        (name, dataset.description, dataset.credit, find_local(name))
        for name, dataset in DATASETS.items()
    ]
    sample_paths = get_sample_paths(get_cache_directory() / SAMPLES_NAME)
    has_samples = all(path.exists() for path in sample_paths.values())
    description = "Generated images and a generated cube"
    rows.append((SAMPLES_NAME, description, "lcr-tf", sample_paths if has_samples else None))
    return [dict(zip(("name", "description", "credit", "paths"), row, strict=True)) for row in rows]


def fetch_data(name: str) -> dict[str, Path]:
    """Download a data set if it is missing, or write the generated samples to the cache.

    Parameters
    ----------
    name : str
        A key of `lcr_tf.datasets.DATASETS`, or "samples".

    Returns
    -------
    dict of str to pathlib.Path
        The path of each part by role.

    Raises
    ------
    InputError
        If `name` is unknown, or the download fails.
    """
    check_choice("data set", name, [*DATASETS, SAMPLES_NAME])
    if name == SAMPLES_NAME:
        return write_samples(get_cache_directory() / SAMPLES_NAME)
    return locate(name)

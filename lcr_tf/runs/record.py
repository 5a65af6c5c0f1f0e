"""The run record, `run.json`: what ran, on which inputs, and which files it wrote."""

import hashlib
import importlib.metadata
import json
import os
import platform
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lcr_tf import __version__
from lcr_tf.errors import InputError

FORMAT_VERSION = 1
LIBRARIES = ("tensorflow", "keras", "keras-hub", "spams-bin", "scikit-learn", "scipy", "numpy")

# The checksum itself, and the values that differ between two runs with the same result.
_UNHASHED_KEYS = ("record_sha256", "finished", "files_sha256")


class ForeignRecordError(InputError):
    """The file is damaged, or is not a run record."""


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    """Write a run record as JSON, with the format version, time, library versions and hardware.

    Users share these files, so the home directory is written as ``~`` in every path.

    Parameters
    ----------
    path : pathlib.Path
        The file to write.
    record : mapping
        What ran. A value that JSON cannot hold is written as its string.
    """
    versions = {"lcr-tf": __version__, "python": platform.python_version()}
    hardware = {"platform": platform.platform(), "cores": os.cpu_count()}
    content = {
        "format_version": FORMAT_VERSION,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions | {name: importlib.metadata.version(name) for name in LIBRARIES},
        **record,
        "hardware": hardware | record.get("hardware", {}),
    }
    content = _abbreviate_paths(json.loads(json.dumps(content, default=str)))
    content["record_sha256"] = compute_record_checksum(content)
    path.write_text(json.dumps(content, indent=1), encoding="utf-8")


def read_record(path: Path) -> dict[str, Any]:
    """Read a run record.

    Parameters
    ----------
    path : pathlib.Path
        The JSON file.

    Returns
    -------
    dict
        Its content.

    Raises
    ------
    ForeignRecordError
        If it is damaged, or was not written by lcr-tf.
    InputError
        If its `format_version` is above `FORMAT_VERSION`.
    """
    try:
        record: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        is_newer = record["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise ForeignRecordError(f"{path} is damaged, or is not a record of lcr-tf.") from error
    if is_newer:
        raise InputError(
            f"{path} was written by a newer lcr-tf: its format_version is "
            f"{record['format_version']}, and this release reads up to {FORMAT_VERSION}. Upgrade, "
            "or use another `out`."
        )
    return record


def compute_record_checksum(record: Mapping[str, Any]) -> str:
    """Return the value that `record_sha256` has unless the record was edited."""
    content = {key: value for key, value in record.items() if key not in _UNHASHED_KEYS}
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def abbreviate_home_directory(text: str) -> str:
    """Return `text` with ``~`` for the home directory, wherever a path begins with it."""
    home = Path(os.path.expanduser("~"))  # unlike Path.home, it accepts a user with no home
    for path in (home, home.resolve()) if home.is_absolute() else ():
        if path.name:  # a container's home can be the root directory
            text = re.sub(rf"(?<![\w.~-]){re.escape(str(path))}(?![\w-]|\.\w)", "~", text)
    return text


def _abbreviate_paths(value: Any) -> Any:
    match value:
        case str():
            return abbreviate_home_directory(value)
        case list():
            return list(map(_abbreviate_paths, value))
        case dict():
            return {_abbreviate_paths(key): _abbreviate_paths(item) for key, item in value.items()}
    return value

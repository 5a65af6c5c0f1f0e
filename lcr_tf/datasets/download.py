"""Locating a data set: in ``LCR_TF_DATA``, then in the cache, then by a verified download."""

import itertools
import logging
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pooch
import requests

from lcr_tf.datasets.catalogue import DATASETS, Part, Source
from lcr_tf.errors import DataNotFoundError, InputError
from lcr_tf.io.atomic_write import create_staging_directory
from lcr_tf.io.backup import find_unused_path
from lcr_tf.io.files import compute_sha256, is_directory, is_regular_file, wrap_read_errors
from lcr_tf.progress import show_progress
from lcr_tf.validation import check_choice

TIMEOUT_SECONDS = 30  # for the connection and for each read, not for the whole download
MAX_EXTRACTED_BYTES = 4 * 2**30  # a disk limit; the largest data set, GloVe, has 1 GiB

log = logging.getLogger(__name__)


def get_cache_directory() -> Path:
    """Return the directory in which downloads and cached features are stored.

    Returns
    -------
    pathlib.Path
        The value of the environment variable ``LCR_TF_CACHE``, or else the ``lcr-tf`` directory in
        the user's cache. It may not exist yet.
    """
    return Path(os.environ.get("LCR_TF_CACHE") or pooch.os_cache("lcr-tf")).expanduser()


def find_local(name: str) -> dict[str, Path] | None:
    """Find a data set in ``LCR_TF_DATA`` or the cache, without downloading or verifying it.

    Parameters
    ----------
    name : str
        A key of `DATASETS`, such as "ucm" or "ksc".

    Returns
    -------
    dict of str to pathlib.Path or None
        The path of each part by role, as `locate` returns them, or None if any part is missing.

    Raises
    ------
    InputError
        If `name` is unknown, or ``LCR_TF_DATA`` is set and is not a directory.
    """
    paths = {}
    for role, part in _get_parts(name).items():
        if (path := find_first_existing(part.path, *part.other_paths)) is None:
            return None
        paths[role] = path
    return paths


def locate(name: str) -> dict[str, Path]:
    """Return the paths of a data set, and download its missing parts to the cache.

    The directory that the environment variable ``LCR_TF_DATA`` names is searched first, then
    `get_cache_directory`. A download is verified by hash on arrival and on each later call. If it
    has changed, it is downloaded again, and the changed copy is renamed to ``NAME.changed-N``.
    Files that the user supplies are not verified.

    Parameters
    ----------
    name : {"ucm", "ksc", "ksc-10", "indian-pines", "glove", "resnet152"}
        A key of `DATASETS`.

    Returns
    -------
    dict of str to pathlib.Path
        The path of each part by role: "images" and "labels" for "ucm"; "cube" and "truth" for
        "ksc" and "indian-pines"; "table" for "ksc-10"; "vectors" for "glove"; and "weights" for
        "resnet152".

    Raises
    ------
    DataNotFoundError
        If a part is missing and every mirror fails. The message says where to save it manually.
    InputError
        If `name` is unknown, or ``LCR_TF_DATA`` is set and is not a directory.
    """
    paths, error_messages = {}, []
    for role, part in _get_parts(name).items():
        try:
            paths[role] = _locate_part(part)
        except DataNotFoundError as error:
            error_messages.append(str(error))
    if error_messages:
        raise DataNotFoundError(
            f"The data set {name!r} is not on this machine, and could not be downloaded.\n"
            + "\n".join(error_messages)
        )
    return paths


def find_first_existing(*relative_paths: str) -> Path | None:
    """Find a file or a non-empty directory in ``LCR_TF_DATA``, or else in the cache.

    Parameters
    ----------
    *relative_paths : str
        The candidates within each of those directories, in order of preference.

    Returns
    -------
    pathlib.Path or None
        The first match, if any.
    """
    candidates = (root / path for root in _iterate_data_directories() for path in relative_paths)
    return next((path for path in candidates if _has_content(path)), None)


def describe_search_paths(relative_path: str) -> str:
    """Describe, for an error message, where a manual download of `relative_path` is found."""
    return (
        f"{get_cache_directory() / relative_path}, or as {relative_path} in the directory that "
        "LCR_TF_DATA names"
    )


def _get_parts(name: str) -> dict[str, Part]:
    check_choice("data set", name, DATASETS)
    return DATASETS[name].parts


def _iterate_data_directories() -> Iterator[Path]:
    if configured_path := os.environ.get("LCR_TF_DATA"):
        directory = Path(configured_path).expanduser()
        if not is_directory(directory):
            raise InputError(
                f"LCR_TF_DATA must name a directory, got {directory}. Correct or unset it."
            )
        yield directory
    yield get_cache_directory()


def _has_content(path: Path) -> bool:
    return is_regular_file(path) or any(path.glob("*"))


def _get_manual_download_path(part: Part, source: Source) -> str:
    """Return the relative path at which a user saves the file that `source` serves."""
    return f"{part.path.partition('/')[0]}/{source.file_name}" if source.member else part.path


def _locate_part(part: Part) -> Path:
    cache_path = get_cache_directory() / part.path
    if existing_path := find_first_existing(part.path, *part.other_paths):
        if existing_path != cache_path or _is_unmodified(cache_path):
            return existing_path
        log.warning(
            "%s has changed since it was downloaded. To use it, delete %s.",
            cache_path,
            _get_checksum_path(cache_path),
        )
    with create_staging_directory(cache_path) as staging_directory:
        # Another process may have downloaded the part while this one waited for the lock.
        if not find_first_existing(part.path) or not _is_unmodified(cache_path):
            _move_into_cache(_fetch_part(part, staging_directory), cache_path)
    return cache_path


def _get_checksum_path(cache_path: Path) -> Path:
    return cache_path.with_name(f".{cache_path.name}.sha256")


def _compute_checksum(path: Path) -> str:
    """Hash a file or a directory tree, ignoring the files that file managers create."""
    files = [path] if path.is_file() else filter(Path.is_file, path.rglob("[!.]*"))
    return compute_sha256(sorted(file for file in files if file.name != "Thumbs.db"))


def _is_unmodified(cache_path: Path) -> bool:
    """Compare a download with its stored checksum. A user's own copy has none, and passes."""
    checksum_path = _get_checksum_path(cache_path)
    if not checksum_path.exists():
        return True
    return checksum_path.read_bytes() == _compute_checksum(cache_path).encode()


def _move_into_cache(staged_path: Path, cache_path: Path) -> None:
    if _has_content(cache_path):
        candidates = (
            cache_path.with_name(f"{cache_path.name}.changed-{number}")
            for number in itertools.count(1)
        )
        backup_path = cache_path.replace(find_unused_path(candidates))
        log.warning("The changed copy is now %s.", backup_path)
    _get_checksum_path(cache_path).write_text(_compute_checksum(staged_path), encoding="ascii")
    staged_path.replace(cache_path)


def _fetch_part(part: Part, staging_directory: Path) -> Path:
    """Extract `part` from a manually downloaded archive, or else try each of its mirrors."""
    for source in part.sources:
        manual_path = _get_manual_download_path(part, source)
        if source.member and (archive_path := find_first_existing(manual_path)):
            return _extract_member(archive_path, source.member, None, staging_directory / "manual")
    failures = []
    for index, source in enumerate(part.sources):
        try:
            return _download_source(source, staging_directory / str(index))
        except (requests.RequestException, ValueError) as error:
            failures.append(f"    {source.url}: {_describe_download_error(error)}")
    first_source = part.sources[0]
    search_paths = describe_search_paths(_get_manual_download_path(part, first_source))
    raise DataNotFoundError(
        f"  Get {first_source.file_name} and save it as {search_paths}. Tried:\n"
        + "\n".join(failures)
    )


def _describe_download_error(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code}"
    if isinstance(error, requests.RequestException):
        return "no connection, or the transfer was interrupted"
    return "the hash differs from the expected one"


def _download_source(source: Source, directory: Path) -> Path:
    log.info("Downloading %s", source.url)
    pooch.get_logger().setLevel(logging.WARNING)
    path = Path(
        pooch.retrieve(
            source.url, source.hash, fname="download", path=directory, downloader=_stream_to_file
        )
    )
    if source.member:
        return _extract_member(path, source.member, source.member_hash, directory / "extracted")
    return path


def _stream_to_file(url: str, output_file: str, _: object) -> None:
    """Download `url` with the package's progress bar. This is pooch's downloader interface."""
    with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        byte_count = int(response.headers.get("content-length", 0))
        with open(output_file, "wb") as file, show_progress("Downloading", byte_count) as progress:
            for chunk in response.iter_content(2**20):
                progress.advance(file.write(chunk))


def _extract_member(
    archive_path: Path, member: str, member_hash: str | None, directory: Path
) -> Path:
    with (
        wrap_read_errors(archive_path, f"a zip that holds {member}"),
        zipfile.ZipFile(archive_path) as archive,
    ):
        names = [name for name in archive.namelist() if member in name and "__MACOSX" not in name]
        if sum(archive.getinfo(name).file_size for name in names) > MAX_EXTRACTED_BYTES:
            raise InputError(
                f"{archive_path} unpacks to over {MAX_EXTRACTED_BYTES >> 30} GiB, the limit."
            )
        archive.extractall(directory, names)  # zipfile drops any ".." and leading "/"
        member_path = next(directory.rglob(member), None)
        if member_path is None or (member_hash and compute_sha256(member_path) != member_hash):
            raise InputError(
                f"{archive_path} does not hold the published {member}. Download it again."
            )
        return member_path

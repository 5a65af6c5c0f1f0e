"""Path checks, error translation and hashing that all readers share."""

import errno
import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lcr_tf.errors import InputError

PathLike = str | os.PathLike[str]

GEOTIFF_SUFFIXES = (".tif", ".tiff")
IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", *GEOTIFF_SUFFIXES, ".webp")
NO_SPACE_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_LEADING_BYTE_COUNT = 48  # covers every file signature, and fits in an error message
_WEB_PAGE_DIAGNOSIS = "a web page. Download the file itself, not the page that shows it"
# What a failed download saves under the name of the requested file.
_DIAGNOSIS_BY_SIGNATURE = {
    b"version https://git-lfs": "a Git LFS pointer. Run `git lfs pull`, or download it directly",
    b"<!doctype html": _WEB_PAGE_DIAGNOSIS,
    b"<html": _WEB_PAGE_DIAGNOSIS,
}


def path_exists(path: Path) -> bool:
    """Return whether `path` exists. Unlike `Path.exists`, it raises `PermissionError`."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    return True


def is_regular_file(path: Path) -> bool:
    """Return whether `path` is a file. Unlike `Path.is_file`, it raises `PermissionError`."""
    return path_exists(path) and path.is_file()


def is_directory(path: Path) -> bool:
    """Return whether `path` is a directory. Unlike `Path.is_dir`, it raises `PermissionError`."""
    return path_exists(path) and path.is_dir()


def read_leading_bytes(path: Path) -> bytes:
    """Return the first 48 bytes of the file at `path`, which identify its format."""
    with path.open("rb") as file:
        return file.read(_LEADING_BYTE_COUNT)


@contextmanager
def wrap_read_errors(path: Path, expected: str) -> Iterator[bytes]:
    """Convert a failure to parse a file into an `InputError` that names the file.

    `MemoryError` and a full disk are not faults of the file, and propagate unchanged.

    Parameters
    ----------
    path : pathlib.Path
        The file that the body of the ``with`` statement reads.
    expected : str
        The expected content, with its article, such as "an image". It is used in messages.

    Yields
    ------
    bytes
        The result of `read_leading_bytes`.

    Raises
    ------
    InputError
        If `path` is missing, a directory, a web page or a Git LFS pointer, or if the body raises.
    PermissionError
        If `path` or one of its parent directories is not readable.
    """
    if not is_regular_file(path):
        problem = "is a directory" if path.is_dir() else "does not exist"
        raise InputError(f"{path} {problem}. Give the path of {expected}.")
    leading_bytes = read_leading_bytes(path)
    for signature, diagnosis in _DIAGNOSIS_BY_SIGNATURE.items():
        if leading_bytes.lstrip(b"\xef\xbb\xbf \t\r\n").lower().startswith(signature):
            raise InputError(
                f"{path} is not {expected}. It begins with {leading_bytes!r}: it is {diagnosis}."
            )
    try:
        yield leading_bytes
    except InputError, MemoryError:
        raise
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text. It begins with {leading_bytes!r}. Save it again as UTF-8."
        ) from error
    except Exception as error:  # the format libraries have no common exception class
        if getattr(error, "errno", None) in NO_SPACE_ERRNOS:
            raise
        raise InputError(
            f"{path} cannot be read as {expected} ({error.__cause__ or error}). It begins with "
            f"{leading_bytes!r}. Download or export it again."
        ) from error


def compute_sha256(paths: Path | Iterable[Path]) -> str:
    """Compute the SHA-256 digest of one file or of a sequence of files.

    Parameters
    ----------
    paths : pathlib.Path or iterable of pathlib.Path
        One file, or several. For several, their hexadecimal digests are concatenated in order
        and hashed.

    Returns
    -------
    str
        The digest, as 64 hexadecimal digits.
    """
    if isinstance(paths, Path):
        with paths.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return hashlib.sha256("".join(map(compute_sha256, paths)).encode()).hexdigest()

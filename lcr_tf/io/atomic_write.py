"""Writing so that a file appears complete or not at all, even if the process is killed."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from lcr_tf.errors import InputError
from lcr_tf.io.files import NO_SPACE_ERRNOS

LOCK_SUFFIX = ".lock"
MIN_FREE_BYTES = 2**20  # with less than this, a write error is attributed to a full disk


@contextmanager
def wrap_write_errors(path: Path) -> Iterator[None]:
    """Convert a full disk to an `InputError` that names `path`, even if it has no errno."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        directory = next(filter(Path.is_dir, (path, *path.absolute().parents)))
        is_full = shutil.disk_usage(directory).free < MIN_FREE_BYTES
        if is_full or getattr(error, "errno", None) in NO_SPACE_ERRNOS:
            raise InputError(
                f"There is no space left to write {path}. Free some, and run the command again: "
                "what was finished is kept."
            ) from error
        raise


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Replace an internal file, such as a checkpoint, in one step and with no backup.

    Parameters
    ----------
    path : pathlib.Path
        The final path.

    Yields
    ------
    pathlib.Path
        A temporary path to write. It is renamed to `path` unless the block raises.
    """
    # The suffix is kept, because Keras and NumPy select the format by it.
    temporary_path = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        with wrap_write_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield temporary_path
            temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


@contextmanager
def create_staging_directory(path: Path) -> Iterator[Path]:
    """Create a hidden directory beside an output, and hold the lock of the output's stem.

    The lock is by stem because map.tif and map.png share the files beside them.

    Parameters
    ----------
    path : pathlib.Path
        The output's main file.

    Yields
    ------
    pathlib.Path
        An empty directory, which is deleted when the block ends.
    """
    staging_directory = path.with_name(f".partial-{path.stem}")
    lock_path = Path(f"{staging_directory}{LOCK_SUFFIX}")
    with wrap_write_errors(path), filelock.FileLock(lock_path):
        try:
            shutil.rmtree(staging_directory, ignore_errors=True)  # left by a killed process
            staging_directory.mkdir()
            with wrap_write_errors(path):  # measures free space before the cleanup releases any
                yield staging_directory
        finally:
            shutil.rmtree(staging_directory, ignore_errors=True)
            with suppress(OSError):  # on Windows, filelock removes it itself
                lock_path.unlink()


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Lock an internal directory, and delete the temporary files that a killed process left in it.

    Parameters
    ----------
    directory : pathlib.Path
        The directory, which is created if necessary.

    Raises
    ------
    InputError
        If another process holds the lock.
    """
    directory.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(directory / LOCK_SUFFIX)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"Another run is using {directory}. Wait, or use another `out`.") from None
    try:
        for temporary_path in filter(Path.is_file, directory.rglob(".partial-*")):
            temporary_path.unlink()
        yield
    finally:
        lock.release()

"""The backup rule of every output: a file is never overwritten with different content.

It is renamed instead, together with the rest of its result and with its sidecar files.
"""

import filecmp
import itertools
import logging
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lcr_tf.errors import InputError
from lcr_tf.io.atomic_write import create_staging_directory
from lcr_tf.io.raster.sidecars import list_sidecar_files

# From an output's main path and the files to back up, to the backup path of each of those files.
type BackupNaming = Callable[[Path, Sequence[Path]], list[Path]]

log = logging.getLogger(__name__)


def find_unused_path(candidates: Iterable[Path]) -> Path:
    """Return the first of `candidates` that does not exist."""
    return next(path for path in candidates if not path.exists(follow_symlinks=False))


def name_backups_in_subdirectory(main_path: Path, files: Sequence[Path]) -> list[Path]:
    """Return a path below a new `earlier/N`, beside `main_path`, for each of `files`."""
    parent = main_path.parent
    directory = find_unused_path(parent / "earlier" / str(n) for n in itertools.count(1))
    return [directory / file.relative_to(parent) for file in files]


def name_backups_by_stem(main_path: Path, files: Sequence[Path]) -> list[Path]:
    """Return each of `files` with an unused `.earlier-N` after the stem of `main_path`."""
    stem, names = main_path.stem, [path.name.casefold() for path in main_path.parent.iterdir()]
    infix = next(
        infix
        for infix in (f".earlier-{n}" for n in itertools.count(1))
        if not any(f"{name}.".startswith(f"{stem}{infix}.".casefold()) for name in names)
    )
    return [
        file.with_name(file.name[: len(stem)] + infix + file.name[len(stem) :]) for file in files
    ]


@contextmanager
def write_with_backup(
    path: Path, inputs: Collection[Path] = (), naming: BackupNaming = name_backups_by_stem
) -> Iterator[Path]:
    """Stage an output, and then commit it with `commit_staged_files`.

    Parameters
    ----------
    path : pathlib.Path
        The output's main file.
    inputs : collection of pathlib.Path, optional
        Files that must not be moved.
    naming : BackupNaming, default `name_backups_by_stem`
        The default needs every file's name to begin with the stem of `path`.

    Yields
    ------
    pathlib.Path
        Where to write `path`. Other files in that directory are committed with it.
    """
    with create_staging_directory(path) as staging_directory:
        yield staging_directory / path.name
        commit_staged_files(staging_directory, path, naming, inputs=inputs)


def commit_staged_files(
    staging_directory: Path,
    main_path: Path,
    naming: BackupNaming,
    *,
    inputs: Collection[Path] = (),
    record_path: Path | None = None,
    previous_files: Collection[Path] = (),
    superseded_files: Collection[Path] = (),
) -> None:
    """Move staged files into the directory of `main_path`, and back up what they would replace.

    Nothing is backed up if each existing file has the same bytes as its replacement. The record
    and the main file leave first and arrive last, so a killed process leaves no mixed result
    that looks complete.

    Parameters
    ----------
    staging_directory : pathlib.Path
        The new files, at any depth.
    main_path : pathlib.Path
        The final path of the output's main file.
    naming : BackupNaming
        Chooses the backup paths.
    inputs : collection of pathlib.Path, optional
        Files that must not be moved.
    record_path : pathlib.Path, optional
        The final path of the run record, if the output has one.
    previous_files : collection of pathlib.Path, optional
        The files of the result that is being replaced, whether or not their names collide.
    superseded_files : collection of pathlib.Path, optional
        Files whose content the new result includes. They are deleted with no backup.

    Raises
    ------
    InputError
        If one of `inputs` would be moved or replaced. No file has changed.
    """

    def sort_in_commit_order(paths: Iterable[Path]) -> list[Path]:
        return sorted(set(paths), key=lambda path: (path == record_path, path == main_path, path))

    sources = {
        main_path.parent / file.relative_to(staging_directory): file
        for file in staging_directory.rglob("*")
        if file.is_file()
    }
    existing = {path for path in (*sources, *previous_files) if path.is_file()}
    existing -= set(superseded_files)
    backed_up = []
    if any(
        path not in sources or not filecmp.cmp(path, sources[path], shallow=False)
        for path in existing
    ):
        sidecars = list_sidecar_files(existing) - set(superseded_files)
        backed_up = sort_in_commit_order(existing | sidecars)[::-1]
    check_not_inputs([*existing, *backed_up, *superseded_files], inputs)

    for path in sort_in_commit_order(superseded_files)[::-1]:
        path.unlink(missing_ok=True)
    if backed_up:
        backups = dict(zip(backed_up, naming(main_path, backed_up), strict=True))
        for path, backup in backups.items():
            _move_file(path, backup)
        example = main_path if main_path in backups else backed_up[0]
        log.warning("Earlier results were kept: %s is now %s.", example, backups[example])
    for path in sort_in_commit_order(sources):
        _move_file(sources[path], path)


def check_output_path(path: Path, inputs: Collection[Path]) -> None:
    """Raise an error before the work if `path` is a directory, an input, or cannot be written."""
    if path.is_dir():
        raise InputError(f"`out` must be a file, and {path} is a directory.")
    check_not_inputs([path], inputs)
    path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path.parent).close()


def check_not_inputs(outputs: Iterable[Path], inputs: Collection[Path]) -> None:
    """Raise `InputError` if any of `outputs` is the same file as one of `inputs`."""

    def get_file_id(path: Path) -> tuple[int, int]:
        status = path.stat()
        return status.st_dev, status.st_ino

    input_ids = {get_file_id(path) for path in inputs if path.exists()}
    for path in outputs:
        if path.exists() and get_file_id(path) in input_ids:
            raise InputError(f"{path} is an input, and would be replaced. Use another `out`.")


def _move_file(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.replace(destination)

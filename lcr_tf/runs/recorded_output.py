"""A set of output files with a run record, which tells a rerun what it may replace."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any

from lcr_tf.io.atomic_write import create_staging_directory
from lcr_tf.io.backup import BackupNaming, check_not_inputs, commit_staged_files
from lcr_tf.io.files import compute_sha256
from lcr_tf.runs.record import (
    ForeignRecordError,
    compute_record_checksum,
    read_record,
    write_record,
)


class RecordedOutput:
    """The files that one command writes to one directory, and their run record.

    Parameters
    ----------
    main_path : pathlib.Path
        The main file. Concurrent runs whose main files have the same stem commit one at a time.
    record_path : pathlib.Path
        The run record, in the same directory. It may be `main_path`.
    naming : BackupNaming
        Chooses the backup paths of an earlier result.
    inputs : iterable of pathlib.Path, optional
        Files that must not be moved or replaced.
    name_prefix : str, optional
        What every file name of this output begins with. An existing record cannot claim others.

    Raises
    ------
    InputError
        If the existing record has a newer format, or lists one of `inputs` as its output.
    """

    def __init__(
        self,
        main_path: Path,
        record_path: Path,
        naming: BackupNaming,
        inputs: Iterable[Path] = (),
        name_prefix: str = "",
    ) -> None:
        self._main_path, self._record_path, self._naming = main_path, record_path, naming
        self._inputs, self._name_prefix = list(inputs), name_prefix
        _, previous_paths = self._read_previous_record()
        check_not_inputs(previous_paths, self._inputs)

    @contextmanager
    def commit_outputs(self, record: Mapping[str, Any]) -> Iterator[Path]:
        """Stage the files, and then move them into place with the record last.

        An earlier result is backed up unless it is unedited and the new one includes it: their
        common files are identical, or `record` has all of its `cells`.

        Parameters
        ----------
        record : mapping
            What ran. `files` and `files_sha256` are added.

        Yields
        ------
        pathlib.Path
            An empty staging directory.
        """
        with create_staging_directory(self._main_path) as staging_directory:
            yield staging_directory
            hashes = {
                file.name: compute_sha256(file) for file in sorted(staging_directory.iterdir())
            }
            previous_record, previous_files = self._read_previous_record()
            previous_hashes = self._hash_if_unedited(previous_record, previous_files)
            previous_cells, superseded_files = previous_record.get("cells"), []
            if previous_hashes is not None:
                common_names = hashes.keys() & previous_hashes.keys()
                if common_names and all(hashes[n] == previous_hashes[n] for n in common_names):
                    # The same result, as after m.tif and then m.png: its other files remain valid.
                    hashes = previous_hashes | hashes
                    previous_files, superseded_files = [], [self._record_path]
                elif previous_cells is not None and set(previous_cells) <= set(
                    record.get("cells", ())
                ):
                    superseded_files = previous_files
            write_record(
                staging_directory / self._record_path.name,
                {"files": sorted(hashes), "files_sha256": hashes, **record},
            )
            commit_staged_files(
                staging_directory,
                self._main_path,
                self._naming,
                inputs=self._inputs,
                record_path=self._record_path,
                previous_files=previous_files,
                superseded_files=superseded_files,
            )

    def _read_previous_record(self) -> tuple[dict[str, Any], list[Path]]:
        """Return the existing record, and the paths of it and its files. Both may be empty."""
        try:
            record = read_record(self._record_path)
            names = _list_file_names(record)
        except FileNotFoundError, ForeignRecordError, AttributeError, KeyError, TypeError:
            return {}, []  # another program's file is backed up like any other
        paths = [self._record_path.with_name(name) for name in names if self._owns_name(name)]
        paths = [path for path in paths if path.is_file() and path != self._record_path]
        return record, [self._record_path, *paths]

    def _hash_if_unedited(
        self, record: Mapping[str, Any], paths: list[Path]
    ) -> dict[str, str] | None:
        """Return the hashes of the files of `record`, or None if it or any of them was edited."""
        if record.get("record_sha256") != compute_record_checksum(record):
            return None
        hashes = {path.name: compute_sha256(path) for path in paths if path != self._record_path}
        return hashes if hashes.items() <= record.get("files_sha256", {}).items() else None

    def _owns_name(self, name: str) -> bool:
        return bool(name) and name.startswith(self._name_prefix)


def _list_file_names(record: Mapping[str, Any]) -> set[str]:
    """Return the names of a record's files. A map lists paths by role, for each of its cubes."""
    listings = [record["files"], *(cube["files"] for cube in record.get("applied", ()))]
    paths = [
        path
        for files in listings
        for path in (files.values() if isinstance(files, dict) else files)
    ]
    # PureWindowsPath splits at both separators, so a record from either system is read.
    return {PureWindowsPath(path).name for path in (*paths, *record.get("files_sha256", ()))}

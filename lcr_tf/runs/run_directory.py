"""An output directory: result files, and a `run.json` that says how they were made."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from lcr_tf.errors import InputError
from lcr_tf.io.backup import name_backups_in_subdirectory
from lcr_tf.io.files import PathLike, wrap_read_errors
from lcr_tf.io.tables.reader import read_written_table
from lcr_tf.runs.record import read_record
from lcr_tf.runs.recorded_output import RecordedOutput

RECORD_FILE_NAME = "run.json"


class RunDirectory(RecordedOutput):
    """The output directory of one command. Other results in it are moved to `earlier/N`.

    Parameters
    ----------
    path : str or path-like
        The directory, which need not exist.
    inputs : iterable of pathlib.Path, optional
        Files that must not be moved or replaced.

    Raises
    ------
    InputError
        If `path` is a file, holds a run of a newer format, or holds a result that is an input.
    """

    def __init__(self, path: PathLike, inputs: Iterable[Path] = ()) -> None:
        self.path = Path(path)
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"`out` must be a directory, and {self.path} is a file.")
        record_path = self.path / RECORD_FILE_NAME
        super().__init__(record_path, record_path, name_backups_in_subdirectory, inputs)


def read_run(folder: PathLike) -> tuple[dict[str, Any], pd.DataFrame]:
    """Open a finished run directory.

    Parameters
    ----------
    folder : str or path-like
        The output directory of a sweep, a curve, an audit, a budget or a reproduction.

    Returns
    -------
    record : dict
        The content of `run.json`.
    results : pandas.DataFrame
        The content of `results.csv`.

    Raises
    ------
    InputError
        If either file is missing or damaged, or the run has a newer format.
    """
    record_path = Path(folder, RECORD_FILE_NAME)
    with wrap_read_errors(record_path, "the record of a finished run"):
        record = read_record(record_path)
    return record, read_written_table(
        Path(folder, "results.csv"), text_columns=("method", "cell", "label", "class")
    )

"""A resumable runner that stores each job's outcome under the fingerprint of its inputs."""

import json
import logging
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lcr_tf.io.atomic_write import lock_directory, write_atomically
from lcr_tf.io.files import PathLike
from lcr_tf.progress import show_progress
from lcr_tf.runs.cluster.client import Device, connect_to_cluster
from lcr_tf.runs.fingerprint import compute_fingerprint

CELLS_DIRECTORY = "cells"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """Hold the result of one job.

    Parameters
    ----------
    scores : dict
        JSON-serializable values for the job's row of the results table.
    arrays : dict of str to numpy.ndarray, optional
        Arrays to store with the scores. None may have dtype object or the name "scores".
    """

    scores: dict[str, Any]
    arrays: dict[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    """Describe one unit of work in a grid.

    Parameters
    ----------
    row : mapping
        The leading columns of the job's row of the results table.
    identity : object
        Everything else that the result depends on. Its fingerprint with `row` is the job's key.
    compute : callable
        Returns the `Outcome`. Its argument is the path of a checkpoint directory that it may
        create, and that survives an interruption. The argument is None if there is no output
        directory, and on a cluster.
    """

    row: Mapping[str, Any]
    identity: Any
    compute: Callable[[Path | None], Outcome]


@dataclass(frozen=True)
class GridResult:
    """Hold the results of all jobs in a grid.

    Parameters
    ----------
    table : pandas.DataFrame
        One row per distinct job: its `row`, its scores, ``seconds``, and its key as ``cell``.
    outcomes : mapping of str to Outcome
        Each job's outcome, by key.
    """

    table: pd.DataFrame
    outcomes: Mapping[str, Outcome]


def run_grid(
    jobs: Sequence[Job],
    out: PathLike | None,
    description: str,
    scheduler: str | None = None,
    device: Device | None = None,
) -> GridResult:
    """Load the outcomes that are stored in `out`, and compute and store the others.

    Parameters
    ----------
    jobs : sequence of Job
        The jobs, in the order of the results table.
    out : str, os.PathLike or None
        The run directory, whose subdirectory ``cells`` holds one file per job. If None, every job
        is computed and nothing is stored.
    description : str
        The title of the progress bar.
    scheduler : str, optional
        The address of a Dask scheduler whose workers run the jobs.
    device : callable, optional
        Returns an identifier of a worker's GPU, or None. If given, workers that share a GPU run
        one job at a time, and each job runs in a new process.

    Returns
    -------
    GridResult
        The results table and the outcomes.

    Raises
    ------
    InputError
        If another process is writing to `out`.

    Examples
    --------
    >>> from lcr_tf.runs import Job, Outcome, run_grid
    >>> job = Job({"n": 3}, "version 1", lambda workdir: Outcome({"square": 9}))
    >>> run_grid([job], "squares", "Squares").table[["n", "square"]]
       n  square
    0  3       9
    """
    # The order of a row's columns does not affect its result.
    jobs_by_key = {
        compute_fingerprint((dict(sorted(job.row.items())), job.identity)): job for job in jobs
    }
    cells_directory = None if out is None else Path(out, CELLS_DIRECTORY)
    with lock_directory(cells_directory) if cells_directory else nullcontext():
        outcomes = _load_stored_outcomes(cells_directory, jobs_by_key) if cells_directory else {}
        if outcomes:
            log.info("%d of %d cells are already in %s.", len(outcomes), len(jobs), cells_directory)
        with show_progress(description, len(jobs), len(outcomes)) as progress_bar:
            pending_jobs = {key: job for key, job in jobs_by_key.items() if key not in outcomes}
            for key, outcome in _run_jobs(pending_jobs, cells_directory, scheduler, device):
                if cells_directory:
                    _store_outcome(outcome, cells_directory, key)
                outcomes[key] = outcome
                progress_bar.advance()
    rows = [{**job.row, **outcomes[key].scores, "cell": key} for key, job in jobs_by_key.items()]
    return GridResult(pd.DataFrame(rows), outcomes)


def load_outcome(out: PathLike, key: str) -> Outcome:
    """Read the stored outcome of one job.

    Parameters
    ----------
    out : str or os.PathLike
        The run directory.
    key : str
        The job's value in the column ``cell`` of the results table.

    Returns
    -------
    Outcome
        Its scores and arrays.

    Raises
    ------
    FileNotFoundError
        If no outcome is stored under `key`.
    """
    path = Path(out, CELLS_DIRECTORY, f"{key}.npz")
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        arrays = dict(archive)
    return Outcome(json.loads(arrays.pop("scores").item()), arrays)


def _load_stored_outcomes(cells_directory: Path, keys: Iterable[str]) -> dict[str, Outcome]:
    """Return outcomes by key, omitting those whose files are missing or corrupt."""
    outcomes = {}
    for key in keys:
        try:
            outcomes[key] = load_outcome(cells_directory.parent, key)
        except FileNotFoundError:
            pass
        except Exception:  # zipfile, zlib, NumPy and json raise many types for corrupt data
            log.warning("Cell %s in %s is damaged, so it will run again.", key, cells_directory)
    return outcomes


def _run_jobs(
    jobs: Mapping[str, Job],
    cells_directory: Path | None,
    scheduler: str | None,
    device: Device | None,
) -> Iterator[tuple[str, Outcome]]:
    """Yield each job's key and outcome as it finishes."""
    if scheduler and jobs:
        # Workers may not share this file system, so they get no checkpoint directory.
        tasks = {key: partial(_run_job, job.compute, None) for key, job in jobs.items()}
        with connect_to_cluster(scheduler) as cluster:
            yield from cluster.run_jobs(tasks, device)
    else:
        for key, job in jobs.items():
            yield key, _run_job(job.compute, cells_directory and _get_workdir(cells_directory, key))


def _run_job(compute: Callable[[Path | None], Outcome], workdir: Path | None) -> Outcome:
    start_time = time.perf_counter()
    outcome = compute(workdir)
    seconds = round(time.perf_counter() - start_time, 3)
    return Outcome(outcome.scores | {"seconds": seconds}, outcome.arrays)


def _get_workdir(cells_directory: Path, key: str) -> Path:
    return cells_directory / f"{key}.unfinished"


def _store_outcome(outcome: Outcome, cells_directory: Path, key: str) -> None:
    contents: dict[str, Any] = outcome.arrays | {"scores": json.dumps(outcome.scores)}
    with write_atomically(cells_directory / f"{key}.npz") as staged_path:
        np.savez_compressed(staged_path, allow_pickle=False, **contents)
    shutil.rmtree(_get_workdir(cells_directory, key), ignore_errors=True)

"""One resumable grid runner, and the directory that a run writes, for both kinds of data."""

from lcr_tf.runs.fingerprint import compute_fingerprint
from lcr_tf.runs.grid import GridResult, Job, Outcome, load_outcome, run_grid
from lcr_tf.runs.grid_parameters import (
    Factory,
    Methods,
    resolve_methods,
    resolve_rates,
    resolve_seeds,
)
from lcr_tf.runs.run_directory import RunDirectory, read_run

__all__ = [
    "Factory",
    "GridResult",
    "Job",
    "Methods",
    "Outcome",
    "RunDirectory",
    "compute_fingerprint",
    "load_outcome",
    "read_run",
    "resolve_methods",
    "resolve_rates",
    "resolve_seeds",
    "run_grid",
]

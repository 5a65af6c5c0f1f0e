import subprocess
import sys

import numpy as np
import pytest

from lcr_tf.errors import InputError
from lcr_tf.io.atomic_write import lock_directory
from lcr_tf.runs import Job, Outcome, load_outcome, run_grid

SCRIPT_KILLED_IN_THIRD_JOB = """
import os, sys
from lcr_tf.runs import Job, Outcome, run_grid

def compute(n, workdir):
    if n == 2:
        workdir.mkdir()
        (workdir / "epoch").write_text("7")
        os._exit(9)
    return Outcome({"square": n * n})

jobs = [Job({"n": n}, "data", lambda workdir, n=n: compute(n, workdir)) for n in range(4)]
run_grid(jobs, sys.argv[1], "Squares")
"""


def run_squares(out, identity="data"):
    """Return the results, and the contents of the checkpoint directory of each job that ran."""
    checkpoints_by_job = {}

    def compute(n, workdir):
        checkpoints_by_job[n] = (
            [file.read_text() for file in workdir.glob("*")] if workdir else None
        )
        return Outcome({"square": n * n}, {"range": np.arange(n)})

    jobs = [Job({"n": n}, identity, lambda workdir, n=n: compute(n, workdir)) for n in range(4)]
    return run_grid(jobs, out, "Squares").table, checkpoints_by_job


def test_run_grid_after_kill_resumes_with_checkpoint_directory(tmp_path):
    assert (
        subprocess.run([sys.executable, "-c", SCRIPT_KILLED_IN_THIRD_JOB, tmp_path]).returncode == 9
    )
    results, checkpoints_by_job = run_squares(tmp_path)
    assert checkpoints_by_job == {2: ["7"], 3: []}
    assert results["square"].tolist() == [0, 1, 4, 9]
    assert not list(tmp_path.glob("cells/*.unfinished"))


def test_run_grid_changed_identity_recomputes_and_keeps_old_outcomes(tmp_path):
    assert [len(run_squares(tmp_path, name)[1]) for name in ("a", "b", "a")] == [4, 4, 0]


@pytest.mark.parametrize("byte_count", [0, 3, 100])
def test_run_grid_truncated_outcome_recomputes_job(tmp_path, byte_count):
    key = run_squares(tmp_path)[0].loc[3, "cell"]
    file = tmp_path / "cells" / f"{key}.npz"
    file.write_bytes(file.read_bytes()[:byte_count])
    assert list(run_squares(tmp_path)[1]) == [3]
    assert load_outcome(tmp_path, key).arrays["range"].tolist() == [0, 1, 2]


def test_run_grid_without_output_directory_runs_every_job():
    assert run_squares(None)[1] == dict.fromkeys(range(4))


def test_run_grid_locked_directory_raises(tmp_path):
    with lock_directory(tmp_path / "cells"), pytest.raises(InputError, match="Another run"):
        run_squares(tmp_path)


def test_compute_grid_returns_arrays_of_stored_and_new_jobs(tmp_path):
    jobs = [
        Job({"n": n}, "data", lambda _, n=n: Outcome({}, {"range": np.arange(n)})) for n in (1, 2)
    ]
    run_grid(jobs[1:], tmp_path, "Ranges")
    grid = run_grid(jobs, tmp_path, "Ranges")
    assert [grid.outcomes[key].arrays["range"].tolist() for key in grid.table["cell"]] == [
        [0],
        [0, 1],
    ]

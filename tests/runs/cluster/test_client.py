"""Tests against one scheduler and two worker processes on loopback, shared by the module."""

import json
import os
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from distributed import Client

from lcr_tf.errors import InputError
from lcr_tf.runs import Job, Outcome, load_outcome, read_run, run_grid
from lcr_tf.runs.cluster import client

STARTUP_TIMEOUT_SECONDS = 120
WORKER_COUNT = 2

# With --dist loadgroup, one process runs the whole module and so starts only one cluster.
pytestmark = pytest.mark.xdist_group("cluster")


class SubprocessCluster:
    """Dask processes with no nanny, so that a killed worker is not restarted during its test."""

    def __init__(self, directory):
        self.directory, self.processes = directory, []

    def start_process(self, *arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        environment = os.environ | {"LCR_TF_CACHE": str(self.directory / "cache")}
        with (self.directory / "log").open("a") as log_file:
            self.processes.append(
                subprocess.Popen(command, cwd=self.directory, env=environment, stderr=log_file)
            )

    def start_scheduler(self):
        path = self.directory / "scheduler.json"
        self.start_process("scheduler", "--port", 0, "--scheduler-file", path)
        deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
        while not (path.exists() and path.read_text().endswith("}")):
            assert time.monotonic() < deadline, f"the scheduler did not write {path}"
            time.sleep(0.1)
        self.address = json.loads(path.read_text())["address"]

    def start_missing_workers(self):
        with Client(self.address, set_as_default=False) as dask_client:
            for _ in range(WORKER_COUNT - len(dask_client.nthreads())):
                self.start_process("worker", self.address, "--no-nanny", "--nthreads", 4)
            dask_client.wait_for_workers(WORKER_COUNT, timeout=STARTUP_TIMEOUT_SECONDS)

    def kill_processes(self):
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(request, tmp_path_factory):
    cluster = SubprocessCluster(tmp_path_factory.mktemp("dask"))
    request.addfinalizer(cluster.kill_processes)
    cluster.start_scheduler()
    return cluster


@pytest.fixture
def scheduler(cluster):
    cluster.start_missing_workers()
    return cluster.address


def create_jobs(job_count, side_effect=lambda index: None):
    """Create jobs that call `side_effect`, then square their index by way of a shared array."""
    shared_array = np.arange(100_000)

    def compute_square(index, _workdir):
        start_time = time.time()
        side_effect(index)
        time.sleep(0.2)
        scores = {"value": int(shared_array[index] ** 2), "pid": os.getpid(), "ppid": os.getppid()}
        times = {"start": start_time, "end": time.time()}
        return Outcome(scores | times, {"range": shared_array[:index]})

    return [
        Job({"index": index}, "data", partial(compute_square, index)) for index in range(job_count)
    ]


def test_run_grid_two_workers_uses_both_with_one_job_at_a_time(scheduler, tmp_path):
    results = run_grid(create_jobs(8), tmp_path, "Squares", scheduler).table
    assert results["value"].tolist() == [index**2 for index in range(8)]
    assert load_outcome(tmp_path, results.loc[3, "cell"]).arrays["range"].tolist() == [0, 1, 2]
    assert len(set(results["pid"]) - {os.getpid()}) == 2
    for _, rows in results.sort_values("start").groupby("pid"):
        assert (rows["start"].to_numpy()[1:] >= rows["end"].to_numpy()[:-1]).all()


def test_run_grid_failing_job_raises_and_keeps_completed_results(scheduler, tmp_path):
    with pytest.raises(ZeroDivisionError):
        run_grid(create_jobs(6, lambda index: 1 / (index - 5)), tmp_path, "Squares", scheduler)
    assert len(list(tmp_path.glob("cells/*.npz"))) >= 4


def test_run_grid_worker_version_mismatch_raises(scheduler, monkeypatch):
    monkeypatch.setattr(client, "__version__", "99")
    with pytest.raises(InputError, match="needs lcr-tf 99"):
        run_grid(create_jobs(1), None, "Squares", scheduler)


def test_run_grid_address_without_scheduler_raises(server, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 1)
    with pytest.raises(InputError, match="No Dask scheduler responded"):
        run_grid(create_jobs(1), None, "Squares", server.url)


@pytest.mark.slow
@pytest.mark.parametrize(("device_id", "expected_worker_count"), [("gpu 0", 1), (None, 2)])
def test_run_grid_training_jobs_use_one_worker_per_device_and_new_processes(
    scheduler, device_id, expected_worker_count
):
    results = run_grid(create_jobs(3), None, "Squares", scheduler, lambda: device_id).table
    assert results["ppid"].nunique() == expected_worker_count
    assert results["pid"].nunique() == 3


@pytest.mark.slow
def test_run_grid_failing_training_job_raises_its_error_or_exit_code(scheduler):
    with pytest.raises(ZeroDivisionError):
        run_grid(create_jobs(1, lambda index: 1 / index), None, "Squares", scheduler, lambda: None)
    with pytest.raises(InputError, match="exited with code 7"):
        run_grid(create_jobs(1, lambda _: os._exit(7)), None, "Squares", scheduler, lambda: None)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command_template",
    [
        "hyperspectral curve {cube} {truth} --seeds 2 --methods src,hsvm,auto --rates 0.05",
        "aerial sweep {images} {labels} --backbone tiny --image-size 16 --epochs 1 "
        "--methods lcr-dot,robust --rates 0.2",
    ],
    ids=["curve", "sweep"],
)
def test_command_with_scheduler_matches_local_run(scheduler, samples, tmp_path, command_template):
    arguments = [argument.format_map(samples) for argument in command_template.split()]
    results = []
    for name, options in (("local", []), ("cluster", ["--scheduler", scheduler])):
        command = [sys.executable, "-m", "lcr_tf", *arguments, "--out", tmp_path / name, *options]
        subprocess.run(command, check=True, capture_output=True)
        results.append(read_run(tmp_path / name)[1].drop(columns="seconds"))
    pd.testing.assert_frame_equal(*results)


@pytest.mark.slow
def test_run_grid_killed_worker_reruns_its_job(scheduler, tmp_path, caplog):
    def kill_worker_once(index):
        if index == 3 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    results = run_grid(create_jobs(8, kill_worker_once), tmp_path, "Squares", scheduler).table
    assert results["value"].tolist() == [index**2 for index in range(8)]
    assert "was lost" in caplog.text


@pytest.mark.slow
def test_run_grid_worker_loss_limit_reached_raises(scheduler, monkeypatch):
    monkeypatch.setattr(client, "MAX_WORKER_LOSSES", 1)
    jobs = create_jobs(1, lambda _: os.kill(os.getpid(), signal.SIGKILL))
    with pytest.raises(InputError, match="more memory"):
        run_grid(jobs, None, "Squares", scheduler)

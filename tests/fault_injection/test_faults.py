"""Recovery of commands after a kill or a full disk. `make faults` injects many more faults."""

import json
import os
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lcr_tf.aerial import load_model

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="forks after importing TensorFlow"),
]

KILL_COUNT = int(os.environ.get("LCR_TF_TEST_FAULTS", "2"))
AERIAL_INPUTS = "{images} {label_subset} --backbone tiny"
PAPER_INPUTS = f"{AERIAL_INPUTS} --scale laptop --image-size 16 --epochs 3"
# Each command line, and the output file whose presence marks a completed run.
COMMANDS = {
    "sweep": (f"aerial sweep {PAPER_INPUTS} --methods plain --rates 0,0.2 --out out", "run.json"),
    "audit": (f"aerial audit {AERIAL_INPUTS} --out out", "run.json"),
    "train": (f"aerial train {AERIAL_INPUTS} --out out/m.keras", "m.keras"),
    "train-paper": (f"aerial train {PAPER_INPUTS} --recipe paper --out out/m.keras", "m.keras"),
    "curve": ("hyperspectral curve {cube} {truth} --rates 0.02 --seeds 2 --out out", "run.json"),
    "map": ("hyperspectral map {cube} {truth} --method src --out out/m.tif", "m.run.json"),
    "map-envi": ("hyperspectral map {cube} {truth} --method src --out out/m.hdr", "m.run.json"),
}


@dataclass(frozen=True)
class ReferenceRun:
    """The outputs and the duration of a command that ran with no fault."""

    command_name: str
    outputs: dict
    step_count: int
    seconds: float


@pytest.fixture(scope="module")
def run_command(samples, tmp_path_factory):
    """Yield a function that runs a command in runner.py, and returns its directory and outcome."""
    label_subset = tmp_path_factory.mktemp("label_subset") / "labels.csv"
    pd.read_csv(samples["labels"])[:100].to_csv(label_subset, index=False)
    runner_command = [sys.executable, Path(__file__).with_name("runner.py")]
    with subprocess.Popen(
        runner_command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as runner:

        def submit_job(command_name, directory=None, **fault):
            directory = directory or tmp_path_factory.mktemp(command_name)
            templates = COMMANDS[command_name][0].split()
            arguments = [text.format(label_subset=label_subset, **samples) for text in templates]
            job = {"arguments": arguments, "directory": str(directory), **fault}
            print(json.dumps(job), file=runner.stdin, flush=True)
            return directory, json.loads(runner.stdout.readline())

        yield submit_job


@pytest.fixture(scope="module", params=COMMANDS)
def reference(request, run_command):
    directory, outcome = run_command(request.param)
    assert outcome["exit_code"] == 0, outcome["stderr"]
    outputs = read_outputs(directory)
    return ReferenceRun(request.param, outputs, outcome["step_count"], outcome["seconds"])


def read_outputs(directory):
    """Return the contents of each non-hidden output file by name, without timing data."""
    outputs = {}
    for path in filter(Path.is_file, directory.glob("out/[!.]*")):
        if path.suffix == ".keras":
            with zipfile.ZipFile(path) as archive:
                assert archive.testzip() is None
            outputs[path.name] = [weights.tobytes() for weights in load_model(path).get_weights()]
        elif path.suffix == ".json":
            outputs[path.name] = json.loads(path.read_text()) | {"finished": 0, "files_sha256": 0}
        elif path.name == "results.csv":
            outputs[path.name] = pd.read_csv(path).drop(columns="seconds", errors="ignore").to_csv()
        else:
            outputs[path.name] = path.read_bytes()
    return outputs


def assert_recovers(run_command, reference, directory):
    """Assert that a fault left only complete files, and that a rerun matches the reference."""
    expected, completion_marker = reference.outputs, COMMANDS[reference.command_name][1]
    after_fault = read_outputs(directory)
    assert [name for name in after_fault if after_fault[name] != expected[name]] == []
    assert completion_marker not in after_fault or after_fault.keys() == expected.keys()

    _, outcome = run_command(reference.command_name, directory)
    assert outcome["exit_code"] == 0, outcome["stderr"]
    after_rerun = read_outputs(directory)
    assert [name for name in expected if after_rerun[name] != expected[name]] == []
    assert list(directory.rglob(".partial-*")) == []


@pytest.mark.parametrize("kill_index", range(KILL_COUNT))
def test_command_killed_leaves_no_partial_output_and_rerun_matches(
    run_command, reference, kill_index
):
    rng = np.random.default_rng([kill_index, *reference.command_name.encode()])
    # Odd indices kill just before a file system change, which a timer would rarely hit.
    step_fault = {"kill_at_step": int(rng.integers(reference.step_count)) + 1}
    timer_fault = {"kill_after_seconds": rng.uniform(0.01, reference.seconds)}
    fault = step_fault if kill_index % 2 else timer_fault
    directory, outcome = run_command(reference.command_name, **fault)
    while outcome["exit_code"] == 0:  # the command finished first, so kill it earlier
        fault = {key: type(value)(0.8 * value) for key, value in fault.items()}
        directory, outcome = run_command(reference.command_name, **fault)
    assert outcome["exit_code"] < 0, outcome["stderr"]
    assert_recovers(run_command, reference, directory)


@pytest.mark.parametrize(
    "max_file_bytes", np.geomspace(2000, 20_000, KILL_COUNT // 2).astype(int).tolist()
)
def test_command_full_disk_exits_with_2_and_rerun_matches(run_command, reference, max_file_bytes):
    directory, outcome = run_command(reference.command_name, max_file_bytes=max_file_bytes)
    assert outcome["exit_code"] == 2, outcome["stderr"]
    assert "no space left to write" in outcome["stderr"].splitlines()[-1]
    assert "Traceback" not in outcome["stderr"]
    assert_recovers(run_command, reference, directory)

"""Timing of whole processes and of interleaved calls, and printing of speed-ups."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

PEER_DIRECTORY = Path(__file__).with_name("peers")


class Cost(NamedTuple):
    """The wall time and the peak resident memory of a process."""

    seconds: float
    gigabytes: float


def run_python(*arguments: object, **environment: object) -> Cost:
    """Run Python with `arguments` and extra `environment` variables, and measure it on Linux."""
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    with tempfile.TemporaryFile() as output:
        start_time, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, env=variables, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start_time, status
        if status:
            output.seek(0)
            raise RuntimeError(f"{command} failed:\n{output.read().decode()}")
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e9)


def run_command(*arguments: object, **environment: object) -> Cost:
    """Run `lcr-tf` with `arguments` and extra `environment` variables, and measure it on Linux."""
    return run_python("-m", "lcr_tf", *arguments, **environment)


def time_interleaved(
    functions: Mapping[str, Callable[[], Any]], rounds: int
) -> tuple[dict[str, float], dict[str, Any]]:
    """Return the minimum time in seconds and the last result of each function, by name.

    Each of the `rounds` calls every function once, so that a change in system load affects all.
    """
    seconds, results = dict.fromkeys(functions, float("inf")), {}
    for _ in range(rounds):
        for name, function in functions.items():
            start_time = time.perf_counter()
            results[name] = function()
            seconds[name] = min(seconds[name], time.perf_counter() - start_time)
    return seconds, results


def print_speedup(job: str, seconds: float, peer_seconds: float, quality: str) -> None:
    """Print the speed-up of `job` over its peer, with a description of the `quality` of both."""
    times = f"{seconds:.3g} s against {peer_seconds:.3g} s"
    print(f"{job}: {peer_seconds / seconds:.2f}× ({times}); {quality}", flush=True)

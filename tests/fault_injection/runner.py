"""A fork server that runs commands with an injected fault, and imports TensorFlow only once.

Each line of stdin is a JSON job with `arguments`, `directory` and at most one fault:

- `kill_at_step`: send SIGKILL just before the file system change with this 1-based number.
- `kill_after_seconds`: send SIGALRM, which no handler catches, after this time.
- `max_file_bytes`: limit the size of each written file, to simulate a full disk.

Each line of stdout is a JSON outcome with `exit_code`, `stderr`, `step_count` and `seconds`.
"""

import json
import os
import resource
import signal
import sys
import tempfile
import time

import lcr_tf.aerial
import lcr_tf.cli
import lcr_tf.workflows.hyperspectral.mapping


def run_job(job, step_file, stderr_descriptor):
    """Run the command and exit. `step_file` gets one byte per file system change."""

    def record_file_system_change(event, arguments):
        opens_for_writing = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if opens_for_writing or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir"):
            step_file.write(b".")
            if step_file.tell() == job.get("kill_at_step"):
                os.kill(os.getpid(), signal.SIGKILL)

    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(stderr_descriptor, 2)
    os.chdir(job["directory"])
    os.environ["LCR_TF_CACHE"], sys.argv = "cache", ["lcr-tf", *job["arguments"]]
    if max_file_bytes := job.get("max_file_bytes"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))
    signal.setitimer(signal.ITIMER_REAL, job.get("kill_after_seconds", 0))
    sys.addaudithook(record_file_system_change)
    lcr_tf.cli.main()


for line in sys.stdin:
    # Only the parent closes this file: the child's audit hook still writes to it at exit.
    step_file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
    read_descriptor, write_descriptor = os.pipe()
    start_time = time.monotonic()
    if not (child_pid := os.fork()):
        run_job(json.loads(line), step_file, write_descriptor)
    os.close(write_descriptor)
    with step_file, open(read_descriptor, errors="replace") as pipe:
        stderr = pipe.read()
        outcome = {
            "exit_code": os.waitstatus_to_exitcode(os.waitpid(child_pid, 0)[1]),
            "stderr": stderr,
            "step_count": step_file.tell(),
            "seconds": time.monotonic() - start_time,
        }
    print(json.dumps(outcome), flush=True)

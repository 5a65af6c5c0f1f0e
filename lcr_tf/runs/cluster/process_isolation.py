"""Execution of a function in a new process, with separate random state and GPU memory.

Keras draws initial weights from Python's global generator, which a Dask worker also draws from.
A Dask worker is a daemon process, so it cannot start a child with `multiprocessing`.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from lcr_tf.errors import InputError


def run_in_subprocess[Result](function: Callable[[], Result]) -> Result:
    """Call a function in a new Python process, which exits if this process does.

    Parameters
    ----------
    function : callable
        Takes no arguments, and must be picklable. An exception from it is raised here.

    Returns
    -------
    object
        The value that `function` returned.

    Raises
    ------
    InputError
        If the process exits with a non-zero code, as when it is killed for lack of memory.
    """
    with tempfile.TemporaryDirectory() as directory:
        result_path = Path(directory, "result.pickle")
        command = [sys.executable, "-c", f"import {__name__} as child; child.serve_request()"]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as child:
            assert child.stdin
            # Two pickles, because the child needs sys.path to unpickle the function.
            pickle.dump((sys.path, result_path), child.stdin)
            pickle.dump(function, child.stdin)
            child.stdin.flush()
            if exit_code := child.wait():
                raise InputError(
                    f"A job's process exited with code {exit_code}. It may need more memory than "
                    "its worker has: see that worker's log. Results that are already stored are "
                    "kept."
                )
        error, result = pickle.loads(result_path.read_bytes())
    if error:
        raise error
    return result


def serve_request() -> None:
    """Call the function that `run_in_subprocess` sends on stdin, and write its result or error."""
    import cloudpickle

    sys.path[:], result_path = pickle.load(sys.stdin.buffer)
    function = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    response: tuple[Exception | None, object]
    try:
        response = None, function()
    except Exception as error:  # raised again in the parent
        response = error, None
    result_path.write_bytes(cloudpickle.dumps(response))


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # blocks until the parent's end of the pipe closes
    os._exit(1)

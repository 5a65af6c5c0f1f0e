"""Serialization of jobs for Dask workers. A large array that jobs share is uploaded once."""

import io
import pickle
import threading
import uuid
import warnings
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from lcr_tf.runs.cluster.process_isolation import run_in_subprocess

if TYPE_CHECKING:
    from distributed import Client, Future

# A larger array is uploaded separately, instead of inside the payload of each job.
MAX_INLINE_ARRAY_BYTES = 100_000

# Limits a worker to one job at a time, even if two clients submit to it.
_job_lock = threading.Lock()


class JobSerializer:
    """Pickle jobs with references in place of their large arrays, and submit them.

    Parameters
    ----------
    client : distributed.Client
        A client that is connected to the scheduler.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        # By id(array). The reference to the array prevents the reuse of its ID.
        self._uploads: dict[int, tuple[np.ndarray, Future]] = {}

    def submit_job(self, job: Callable[[], Any], address: str, is_isolated: bool) -> Future:
        """Submit a job to one worker.

        Parameters
        ----------
        job : callable
            Takes no arguments.
        address : str
            Address of the worker.
        is_isolated : bool
            Whether the worker runs the job in a new process.

        Returns
        -------
        distributed.Future
            The job's result.
        """
        import cloudpickle

        array_futures: dict[int, Future] = {}
        upload_array = self._upload_array

        class Pickler(cloudpickle.Pickler):
            def persistent_id(self, value: Any) -> int | None:
                if not (isinstance(value, np.ndarray) and value.nbytes > MAX_INLINE_ARRAY_BYTES):
                    return None
                array_futures[id(value)] = upload_array(value)
                return id(value)

        Pickler(payload := io.BytesIO()).dump(job)
        key = f"job-{uuid.uuid4().hex}"
        return self._client.submit(
            _run_job, payload.getvalue(), array_futures, is_isolated, key=key, workers=[address]
        )

    def _upload_array(self, array: np.ndarray) -> Future:
        """Return the future of `array`, which is uploaded on the first call."""
        if id(array) not in self._uploads:
            # The scheduler keeps a task's arguments. Scattered data is lost with its workers.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                future = self._client.submit(np.asarray, array, key=f"data-{uuid.uuid4().hex}")
            self._uploads[id(array)] = array, future
        return self._uploads[id(array)][1]


def _run_job(payload: bytes, arrays: dict[int, np.ndarray], is_isolated: bool) -> Any:
    """Run a submitted job on its worker."""
    job = partial(_call_payload, payload, arrays)
    with _job_lock:
        return run_in_subprocess(job) if is_isolated else job()


def _call_payload(payload: bytes, arrays: dict[int, np.ndarray]) -> Any:
    """Unpickle a job, resolving its references from `arrays`, and call it."""

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, array_id: int) -> np.ndarray:
            return arrays[array_id]

    return Unpickler(io.BytesIO(payload)).load()()

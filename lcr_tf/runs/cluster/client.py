"""Scheduling of jobs on a Dask cluster: one job per device, with retries if a worker is lost."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from lcr_tf import __version__
from lcr_tf.errors import InputError
from lcr_tf.runs.cluster.serialization import JobSerializer

if TYPE_CHECKING:
    from distributed import Client, Future

TIMEOUT_SECONDS = 15
POLL_INTERVAL_SECONDS = 0.5
# The run fails when one job has lost this many workers.
MAX_WORKER_LOSSES = 3

# Runs on a worker. It returns the ID of a GPU that other workers may share, or None.
type Device = Callable[[], Hashable | None]

logger = logging.getLogger(__name__)


class Cluster:
    """Run functions on the workers of a Dask cluster. `connect_to_cluster` creates it.

    Parameters
    ----------
    client : distributed.Client
        A client that is connected to the scheduler.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        self._serializer = JobSerializer(client)
        self._device_by_worker: dict[str, Hashable] = {}

    def query_workers[Result](self, function: Callable[[], Result]) -> list[Result]:
        """Call a function on every worker, waiting until there is at least one.

        Parameters
        ----------
        function : callable
            Takes no arguments. An exception from it is raised here, unless it is an OSError.

        Returns
        -------
        list
            The result from each worker that responded.

        Raises
        ------
        InputError
            If a worker does not have this version of lcr-tf.
        """
        results: dict[str, Result] = {}
        while not results:
            results = self._call_on_workers(self._wait_for_workers(), function)
        return list(results.values())

    def run_jobs[Result](
        self, jobs: Mapping[str, Callable[[], Result]], get_device: Device | None
    ) -> Iterator[tuple[str, Result]]:
        """Run jobs, one at a time on each worker. A job whose worker is lost runs again.

        Parameters
        ----------
        jobs : mapping of str to callable
            The function of each job, by key. An exception from one is raised here.
        get_device : callable or None
            Identifies a worker's GPU, for jobs that train networks. If given, only one worker per
            GPU gets jobs, and each job runs in a new process.

        Yields
        ------
        key : str
            The key of a job, in order of completion.
        result : object
            The value that the job returned.

        Raises
        ------
        InputError
            If a worker does not have this version of lcr-tf, a job loses `MAX_WORKER_LOSSES`
            workers, or a job's process exits with a non-zero code.
        """
        pending_keys, loss_counts = deque(jobs), Counter[str]()
        running_jobs: dict[str, tuple[str, Future]] = {}  # by worker address
        completion_event = threading.Event()
        while pending_keys or running_jobs:
            addresses = self._select_worker_per_device(get_device or (lambda: None))
            for address, (key, future) in list(running_jobs.items()):
                if address not in addresses or future.cancelled():
                    future.cancel()
                    del running_jobs[address]
                    pending_keys.appendleft(key)
                    loss_counts[key] += 1
                    _report_worker_loss(address, loss_counts[key])
                elif future.status == "error":
                    future.result()  # raises the job's exception
                elif future.done():
                    with suppress(TimeoutError):  # the worker can be lost before the transfer
                        yield key, future.result(TIMEOUT_SECONDS)
                        del running_jobs[address]
            for address in addresses:
                if pending_keys and address not in running_jobs:
                    key = pending_keys.popleft()
                    future = self._serializer.submit_job(jobs[key], address, get_device is not None)
                    future.add_done_callback(lambda _: completion_event.set())
                    running_jobs[address] = key, future
            if completion_event.wait(POLL_INTERVAL_SECONDS if pending_keys or running_jobs else 0):
                completion_event.clear()

    def _wait_for_workers(self) -> list[str]:
        """Return the addresses of the workers, once there is at least one."""
        if not self._client.nthreads():
            logger.warning("The scheduler has no worker. Waiting for one: start `dask worker`.")
            while not self._client.nthreads():
                time.sleep(POLL_INTERVAL_SECONDS)
        return list(self._client.nthreads())

    def _select_worker_per_device(self, get_device: Device) -> list[str]:
        """Return the address of the first worker on each GPU, and of every worker without one."""
        addresses = self._wait_for_workers()
        new_addresses = [address for address in addresses if address not in self._device_by_worker]
        for address, device_id in self._call_on_workers(new_addresses, get_device).items():
            self._device_by_worker[address] = device_id or address
        worker_by_device: dict[Hashable, str] = {}
        for address, device_id in self._device_by_worker.items():
            if address in addresses:
                worker_by_device.setdefault(device_id, address)
        return list(worker_by_device.values())

    def _call_on_workers[Result](
        self, addresses: list[str], function: Callable[[], Result]
    ) -> dict[str, Result]:
        """Return each worker's result by address. An OSError counts as a lost worker."""
        if not addresses:
            return {}
        call = partial(self._client.run, workers=addresses, on_error="return")
        # A lambda is pickled by value, so a worker without lcr-tf returns its ImportError.
        for address, version in call(lambda: __import__("lcr_tf").__version__).items():
            if version != __version__ and not isinstance(version, OSError):
                raise InputError(
                    f"Worker {address} needs lcr-tf {__version__}, the client's version, "
                    f"but reported: {version}."
                )
        results = {}
        for address, result in call(function).items():
            if not isinstance(result, Exception):
                results[address] = result
            elif not isinstance(result, OSError):
                raise result
        return results


@contextmanager
def connect_to_cluster(scheduler: str) -> Generator[Cluster]:
    """Connect to a Dask scheduler for the duration of a ``with`` block.

    Parameters
    ----------
    scheduler : str
        Address of the scheduler, such as ``tcp://host:8786``.

    Yields
    ------
    Cluster
        The connected cluster.

    Raises
    ------
    InputError
        If Dask is not installed, or no scheduler responds within `TIMEOUT_SECONDS`.
    """
    try:
        from distributed import Client
    except ImportError:
        raise InputError('`scheduler` needs Dask: pip install ".[cluster]".') from None
    try:
        client = Client(scheduler, timeout=TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler responded at {scheduler} ({error}). Set `scheduler` to the "
            "address that `dask scheduler` prints, such as tcp://host:8786."
        ) from None
    with client:
        yield Cluster(client)


def _report_worker_loss(address: str, loss_count: int) -> None:
    """Log that a job lost its worker, or raise InputError once it has lost too many."""
    if loss_count >= MAX_WORKER_LOSSES:
        raise InputError(
            f"A job lost its worker {loss_count} times, most recently {address}. It may need more "
            "memory than the workers have. Results that are already stored are kept."
        )
    logger.warning("Worker %s was lost, so its job will run again.", address)

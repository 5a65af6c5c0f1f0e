"""Thread pools, with BLAS limited to one thread so that the cores are not oversubscribed."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import joblib
import scipy.linalg  # noqa: F401  loads SciPy's BLAS, so that ThreadpoolController detects it
from threadpoolctl import ThreadpoolController

CPU_COUNT = joblib.cpu_count()
# Memory limit: the number of pixels that are read or classified at once.
BLOCK_PIXELS = 20_000
# A rough threshold, below which a fit spends most of its time holding the GIL. It affects only
# the speed.
MAX_SINGLE_THREAD_PIXELS = 300

_BLAS_CONTROLLER = ThreadpoolController().select(threading_layer="pthreads")


@contextmanager
def limit_blas_threads() -> Generator[None]:
    """Limit BLAS to one thread in a ``with`` block or a decorated function.

    Idle BLAS threads busy-wait after a call, which takes CPU time from the other threads.
    """
    with _BLAS_CONTROLLER.limit(limits=1):
        yield


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], thread_count: int = CPU_COUNT
) -> list[Result]:
    """Apply a function to each item in a thread pool, with BLAS limited to one thread.

    Parameters
    ----------
    function : callable
        Takes one item.
    items : iterable
        Arguments of `function`.
    thread_count : int, default=CPU_COUNT
        Size of the pool. With one thread or one item, `function` runs in the calling thread.

    Returns
    -------
    list
        The results, in the order of `items`.
    """
    items = list(items)
    with limit_blas_threads(), ThreadPoolExecutor(thread_count) as pool:
        return list((pool.map if min(thread_count, len(items)) > 1 else map)(function, items))


def select_thread_count(pixel_count: int) -> int:
    """Return the number of threads for a fit on `pixel_count` pixels: 1 or `CPU_COUNT`."""
    return CPU_COUNT if pixel_count > MAX_SINGLE_THREAD_PIXELS else 1

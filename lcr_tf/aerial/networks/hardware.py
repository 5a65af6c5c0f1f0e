"""Detection of GPUs and of native bfloat16 support."""

import os
import socket
from dataclasses import dataclass
from pathlib import Path

import tensorflow as tf

from lcr_tf.runs.cluster.client import connect_to_cluster

_BFLOAT16_CPU_FLAGS = {"avx512_bf16", "amx_bf16"}
_MIN_BFLOAT16_COMPUTE_CAPABILITY = (8, 0)


@dataclass(frozen=True)
class Hardware:
    """The devices available for training.

    Attributes
    ----------
    gpus : list of str
        The names of the GPUs that TensorFlow can use.
    has_bfloat16 : bool
        Whether the first GPU, or else the CPU, supports bfloat16 natively. Emulation is slow.
    """

    gpus: list[str]
    has_bfloat16: bool


def detect_hardware(scheduler: str | None = None) -> Hardware:
    """Detect the hardware of this machine, or the hardware common to a cluster's workers.

    Parameters
    ----------
    scheduler : str, optional
        The address of a Dask scheduler.

    Returns
    -------
    Hardware
        For a cluster, `gpus` lists one GPU per worker, and is empty unless every worker has one.
    """
    if scheduler:
        with connect_to_cluster(scheduler) as cluster:
            workers = cluster.query_workers(detect_hardware)
        all_have_gpus = all(worker.gpus for worker in workers)
        gpus = [worker.gpus[0] for worker in workers] if all_have_gpus else []
        return Hardware(gpus, all(worker.has_bfloat16 for worker in workers))
    devices = tf.config.list_physical_devices("GPU")
    if details := list(map(tf.config.experimental.get_device_details, devices)):
        names = [detail.get("device_name", "GPU") for detail in details]
        compute_capability = details[0].get("compute_capability", (0, 0))
        return Hardware(names, compute_capability >= _MIN_BFLOAT16_COMPUTE_CAPABILITY)
    cpuinfo = Path("/proc/cpuinfo")
    cpu_flags = cpuinfo.read_text().split() if cpuinfo.exists() else []
    return Hardware([], not _BFLOAT16_CPU_FLAGS.isdisjoint(cpu_flags))


def get_training_device() -> tuple[str, str] | None:
    """Return the host name and the ID of this process's first GPU, or None without a GPU."""
    gpu_id = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0].strip()
    return (socket.gethostname(), gpu_id) if detect_hardware().gpus else None

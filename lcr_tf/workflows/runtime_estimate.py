"""A rough estimate of the run time of ``lcr-tf reproduce``."""

from lcr_tf.aerial.experiments.sweep import PAPER_METHODS, PAPER_RATES
from lcr_tf.aerial.networks.hardware import Hardware

CURVE_SECONDS = 120  # a rough allowance for the KSC curve
PAPER_STEP_COUNT = 100 * 48  # epochs × batches of UCM's training set

# Measured on two AMD EPYC cores with bfloat16: see docs/speed.md.
FLOAT32_SLOWDOWN = 2.5
_CPU_SECONDS_PER_NETWORK = {"laptop": 160, "paper": 4.4 * PAPER_STEP_COUNT}
# TensorFlow's benchmarks train ResNet-152 on a P100 at 82.7 images per second, in batches of 32.
_P100_SECONDS_PER_NETWORK = PAPER_STEP_COUNT * 32 / 82.7


def describe_expected_runtime(scale: str, seed_count: int, hardware: Hardware) -> str:
    """Describe the expected run time of a reproduction that has no stored results.

    Parameters
    ----------
    scale : {"paper", "laptop"}
        The training configuration.
    seed_count : int
        The number of seeds of the noise sweep.
    hardware : Hardware
        The hardware that will train.

    Returns
    -------
    str
        The estimate and the hardware that it is based on, as text for the log.
    """
    network_count = seed_count * len(PAPER_METHODS) * len(PAPER_RATES)
    if hardware.gpus and scale == "paper":
        seconds_per_network = _P100_SECONDS_PER_NETWORK
        basis = "on one P100, by its published speed; less on a newer card"
    else:
        slowdown = 1 if hardware.has_bfloat16 or hardware.gpus else FLOAT32_SLOWDOWN
        seconds_per_network = _CPU_SECONDS_PER_NETWORK[scale] * slowdown
        basis = "on two cores; less on more, or on a GPU"
    duration = _format_duration(network_count * seconds_per_network + CURVE_SECONDS)
    return (
        f"Expected time for {network_count} networks at {scale} scale and the KSC curve: about "
        f"{duration} {basis}. Downloads are extra. You can stop at any time: the same command "
        "resumes, and skips what is done."
    )


def _format_duration(seconds: float) -> str:
    """Round to whole days or hours if there are at least two, and otherwise to ten minutes."""
    for unit, unit_seconds in (("days", 86_400), ("hours", 3600)):
        if seconds >= 2 * unit_seconds:
            return f"{seconds / unit_seconds:.0f} {unit}"
    return f"{10 * round(seconds / 600)} minutes"

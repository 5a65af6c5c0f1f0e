import pytest

from lcr_tf.aerial.networks.hardware import Hardware
from lcr_tf.workflows.runtime_estimate import describe_expected_runtime


@pytest.mark.parametrize(
    ("scale", "seed_count", "gpus", "expected"),
    [
        ("laptop", 1, [], "60 minutes"),
        ("laptop", 3, [], "3 hours"),
        ("paper", 1, [], "5 days"),
        ("paper", 1, ["P100"], "11 hours on one P100"),
    ],
)
def test_expected_runtime_depends_on_scale_seeds_and_hardware(scale, seed_count, gpus, expected):
    hardware = Hardware(gpus, has_bfloat16=not gpus)
    assert f"about {expected}" in describe_expected_runtime(scale, seed_count, hardware)

import importlib
import os
import subprocess
import sys
import threading
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from lcr_tf.runs import compute_fingerprint

ESTIMATOR_SOURCE = """
import enum, functools, logging, typing
from dataclasses import dataclass, field
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

POWER, BIAS, ORDER = 2, pd.Series([0.25]), {"a": 1, "b": 2}
LIMIT, BIAS.attrs["unit"] = 40, 100
log = logging.getLogger("mine")

class Mode(enum.Enum):
    FAST = 10

class Pair(typing.NamedTuple):
    first: int = 20

@dataclass
class Lookup:
    values: list[int] = field(default_factory=lambda: [7])

    def __getitem__(self, index):
        return self.values[index] * 5

class Weights(dict):
    def total(self):
        return sum(self.values())

@functools.wraps(np.linalg.norm)
def norm(x):
    return abs(x) / 6

@functools.cache
def raise_to_power(x):
    return x ** POWER
raise_to_power.gain = 8

class Mine(BaseEstimator):
    offset = 1

    def __init__(self, scale=3):
        super().__init__()
        self.scale, self.weights = scale, Weights(w=1)

    def fit(self, x, weight=0.5, seed=0):
        import math
        pd.DataFrame({"a": Pair()}).query("a < @LIMIT")
        log.info("%s", (math.pi, Mode.FAST, list(ORDER), BIAS.add(x), Lookup()[0], norm(1)))
        return [raise_to_power(v) - self.offset for v in x if str(v) not in {"p", "q", "r"}]
"""


def build_estimator(source=ESTIMATOR_SOURCE):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace["Mine"]()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 2, pd", "= 3, pd"),
        ("[0.25]", "[0.75]"),
        ('{"a": 1, "b": 2}', '{"b": 2, "a": 1}'),
        ("= 40, 100", "= 41, 100"),
        ("= 40, 100", "= 40, 101"),
        ("int = 20", "int = 21"),
        ("FAST = 10", "FAST = 11"),
        ("[7]", "[8]"),
        ("[index] * 5", "[index] * 6"),
        ("sum(self", "max(self"),
        ("abs(x) / 6", "abs(x) / 7"),
        ("x ** POWER", "x * POWER"),
        ("gain = 8", "gain = 9"),
        ("offset = 1", "offset = 2"),
        ("scale=3", "scale=4"),
        ("weight=0.5", "weight=0.6"),
        ("seed=0", "unused=0"),
        ("- self.offset", "+ self.offset"),
    ],
)
def test_fingerprint_edited_user_code_changes(old, new):
    original = compute_fingerprint(build_estimator())
    assert compute_fingerprint(build_estimator()) == original
    assert compute_fingerprint(build_estimator(ESTIMATOR_SOURCE.replace(old, new))) != original


def test_fingerprint_added_comment_and_fit_call_is_unchanged():
    estimator = build_estimator("# a comment\n\n" + ESTIMATOR_SOURCE)
    estimator.fit([1])
    assert compute_fingerprint(estimator) == compute_fingerprint(build_estimator())


def test_fingerprint_other_process_and_hash_seed_is_unchanged():
    script = "from lcr_tf.runs import compute_fingerprint\nprint(compute_fingerprint(Mine()))"
    command = [sys.executable, "-c", ESTIMATOR_SOURCE + script]
    outputs = {
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"
    }
    assert len(outputs) == 1


def test_fingerprint_nested_pipeline_parameter_changes():
    def hash_pipeline(power=2, penalty=1):
        pipeline = make_pipeline(FunctionTransformer(lambda x: x**power), SVC(C=penalty))
        return compute_fingerprint(pipeline)

    fingerprints = [hash_pipeline(), hash_pipeline(power=3), hash_pipeline(penalty=2)]
    assert len(set(fingerprints)) == 3
    assert hash_pipeline() == fingerprints[0]


def test_fingerprint_attribute_of_user_module_changes(tmp_path, monkeypatch):
    (tmp_path / "user_settings.py").write_text("BIAS = 1")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("user_settings")
    original = compute_fingerprint(lambda: module.BIAS)
    assert compute_fingerprint(lambda: module.BIAS) == original
    module.BIAS = 2
    assert compute_fingerprint(lambda: module.BIAS) != original


def test_fingerprint_environment_variable_changes(monkeypatch):
    def read_bias():
        return os.environ["BIAS"]

    original = compute_fingerprint(read_bias)
    assert compute_fingerprint(read_bias) == original
    monkeypatch.setenv("BIAS", "2")
    assert compute_fingerprint(read_bias) != original


def test_fingerprint_command_line_argument_changes(monkeypatch):
    original = compute_fingerprint(lambda: sys.argv[1])
    assert compute_fingerprint(lambda: sys.argv[1]) == original
    monkeypatch.setattr(sys, "argv", ["script.py", "15"])
    assert compute_fingerprint(lambda: sys.argv[1]) != original


def test_fingerprint_distinct_values_differ():
    zeros = np.zeros(6)
    values = [1, 1.0, "1", True, [1], [[1]], [1, []], [[], 1], {1}, {1: 1}, np.log, np.exp, zeros]
    values += [zeros.reshape(2, 3), zeros.astype(int), pd.Series(zeros), np.array(["a"], object)]
    values += [defaultdict(int), defaultdict(list), np.ma.array(zeros), np.ma.array(zeros, mask=1)]
    fingerprints = list(map(compute_fingerprint, values))
    assert len(set(fingerprints)) == len(values)
    assert fingerprints == list(map(compute_fingerprint, values))


def test_fingerprint_file_path_depends_on_content_only(tmp_path):
    for name, text in (("a", "same"), ("b", "same"), ("c", "other")):
        (tmp_path / name).write_text(text)
    first, second, third = (compute_fingerprint(tmp_path / name) for name in "abc")
    assert first == second != third


def import_user_module():
    import some_user_module

    return some_user_module.BIAS


@pytest.mark.parametrize("value", [threading.Lock(), lambda: globals()["BIAS"], import_user_module])
def test_fingerprint_uninspectable_value_never_repeats(value, caplog):
    assert compute_fingerprint(value) != compute_fingerprint(value)
    assert "runs every time" in caplog.text

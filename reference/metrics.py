"""Compute reference metrics with tensorflow-addons, and write them to a JSON file.

This runs on Python 3.11, in the environment that `make reference` builds.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_addons as tfa


def generate_cases() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Generate (labels, probabilities) by case name, including the zero-division cases."""
    rng = np.random.default_rng(0)
    y_true = rng.random((30, 17)) < np.linspace(0.15, 0.6, 17)
    probabilities = (0.35 * y_true + 0.65 * rng.random(y_true.shape)).round(2)
    small_y_true, small_probabilities = y_true[:12, -5:], probabilities[:12, -5:]
    all_but_first = np.arange(5) > 0
    return {
        "ordinary": (y_true, probabilities),
        "on the threshold": (small_y_true, rng.choice([0.49, 0.5, 0.51], small_y_true.shape)),
        "nothing predicted": (small_y_true, 0 * small_probabilities),
        "a label that no image has": (small_y_true & all_but_first, small_probabilities),
        "a label that is neither present nor predicted": (
            small_y_true & all_but_first,
            small_probabilities * all_but_first,
        ),
    }


def evaluate_metric(
    metric: tf.keras.metrics.Metric, y_true: np.ndarray, probabilities: np.ndarray
) -> Any:
    """Evaluate `metric` on one batch, and return a float or a list rounded to 7 decimals."""
    metric.update_state(tf.constant(y_true, tf.float32), tf.constant(probabilities, tf.float32))
    return metric.result().numpy().astype(float).round(7).tolist()


def compute_f1(y_true: np.ndarray, probabilities: np.ndarray, average: str | None = None) -> Any:
    """Compute F1 at threshold 0.5, for each column unless `average` is given."""
    metric = tfa.metrics.F1Score(y_true.shape[1], average, threshold=0.5)
    return evaluate_metric(metric, y_true, probabilities)


def main(output_path: Path) -> None:
    """Write the inputs and metrics of every case to `output_path`."""
    results = {
        name: {
            "truth": y_true.astype(int).tolist(),
            "probabilities": probabilities.tolist(),
            "hamming_loss": evaluate_metric(
                tfa.metrics.HammingLoss("multilabel", threshold=0.5), y_true, probabilities
            ),
            "micro_f1": compute_f1(y_true, probabilities, "micro"),
            "macro_f1": compute_f1(y_true, probabilities, "macro"),
            "f1_by_label": compute_f1(y_true, probabilities),
            "f1_by_image": compute_f1(y_true.T, probabilities.T),
        }
        for name, (y_true, probabilities) in generate_cases().items()
    }
    record = {"tensorflow": tf.__version__, "tensorflow-addons": tfa.__version__, "cases": results}
    output_path.write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

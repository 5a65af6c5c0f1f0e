"""Time `aerial audit`, `train` and `predict` against peers, on UCM with 20% label noise."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import PEER_DIRECTORY, print_speedup, run_command, run_python, time_interleaved

from lcr_tf.datasets import locate
from lcr_tf.datasets.hub import locate_hub_weights
from lcr_tf.io import find_images, read_images, read_labels

NOISE_RATE, SEED = 0.2, 0
PEER_SCRIPT = PEER_DIRECTORY / "resnet_features.py"


def benchmark_audit(
    images: Path, clean: pd.DataFrame, noisy: pd.DataFrame, directory: Path
) -> None:
    """Time an audit of all images with an empty feature cache."""
    noisy.to_csv(label_path := directory / "all.csv")
    arguments = "aerial", "audit", images, label_path, "--out", directory
    cost = run_command(*arguments, LCR_TF_CACHE=directory / "audit-cache")
    peer_cost = run_python(PEER_SCRIPT, "audit", images, label_path, directory / "peer.csv")
    error_rates = [
        (read_labels(directory / name) ^ clean).mean(axis=None)
        for name in ("corrected.csv", "peer.csv")
    ]
    quality = "cells left wrong {:.1%} and {:.1%}".format(*error_rates)
    print_speedup("audit", cost.seconds, peer_cost.seconds, quality)


def benchmark_train(
    images: Path, clean: pd.DataFrame, noisy: pd.DataFrame, directory: Path
) -> Path:
    """Time training on 80% of the images with an empty feature cache, and return the model."""
    test_mask = np.random.default_rng(SEED).permutation(len(clean)) < len(clean) // 5
    noisy[~test_mask].to_csv(train_path := directory / "train.csv")
    clean[test_mask].to_csv(test_path := directory / "test.csv")
    model_path, peer_weights_path = directory / "model.keras", directory / "peer.npz"
    arguments = "aerial", "train", images, train_path, "--out", model_path
    cost = run_command(*arguments, LCR_TF_CACHE=directory / "train-cache")
    peer_cost = run_python(PEER_SCRIPT, "train", images, train_path, peer_weights_path)
    run_python(PEER_SCRIPT, "predict", images, test_path, peer_weights_path, directory / "peer.csv")

    from lcr_tf import aerial  # imported late, so that it uses no memory during the timed runs

    peer_predictions = read_labels(directory / "peer.csv").loc[clean.index[test_mask]]
    peer_f1 = aerial.example_f1(clean[test_mask], peer_predictions)
    f1 = aerial.evaluate(model_path, images, test_path).example_f1
    print_speedup("train", cost.seconds, peer_cost.seconds, f"F1 {f1:.1%} and {peer_f1:.1%}")
    return model_path


def benchmark_predict(images: Path, model_path: Path) -> None:
    """Time prediction from files against the same network on images in memory."""
    from lcr_tf import aerial
    from lcr_tf.aerial.networks.inference import compile_for_inference

    tagger = aerial.load_model(model_path)
    pixels = read_images(find_images(images), tagger.card.image_size)
    network = compile_for_inference(tagger.network)
    network(pixels[:1]), aerial.predict(tagger, pixels[:1])  # compile both before timing
    functions = {"files": lambda: aerial.predict(tagger, images), "memory": lambda: network(pixels)}
    seconds, results = time_interleaved(functions, 2)
    max_difference = np.abs(results["files"].iloc[:, 2:] - results["memory"]).max(axis=None)
    quality = f"probabilities differ by {max_difference:.0e}"
    print_speedup("predict", seconds["files"], seconds["memory"], quality)


if __name__ == "__main__":
    paths = locate("ucm")
    for name in ("dinov2-small", "resnet50"):  # download both before timing
        locate_hub_weights(name)
    clean = read_labels(paths["labels"])
    noisy = clean ^ (np.random.default_rng(SEED).random(clean.shape) < NOISE_RATE)
    with tempfile.TemporaryDirectory() as directory_name:
        benchmark_audit(paths["images"], clean, noisy, Path(directory_name))
        model_path = benchmark_train(paths["images"], clean, noisy, Path(directory_name))
        benchmark_predict(paths["images"], model_path)

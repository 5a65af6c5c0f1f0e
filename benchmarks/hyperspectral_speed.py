"""Time the KSC curve and `map` as whole processes, against plain SPAMS and scikit-learn."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scenes import LabellingSimulation, generate_mosaic, load_real_scenes
from timing import PEER_DIRECTORY, print_speedup, run_command, run_python

from lcr_tf.datasets.samples import generate_cube, generate_truth
from lcr_tf.hyperspectral import LabelledPixels
from lcr_tf.hyperspectral.model_selection.train_test_split import draw_split

SEED_COUNT = 2
CURVE_SCRIPT = Path(__file__).parents[1] / "experiments" / "ksc_label_curve.py"


def benchmark_curve(directory: Path) -> None:
    """Time the ten-class KSC curve against a plain loop."""
    cost = run_python(CURVE_SCRIPT, "--data", "ksc-10", "--seeds", SEED_COUNT, "--out", directory)
    peer_cost = run_python(PEER_DIRECTORY / "plain_curve.py", SEED_COUNT, directory / "peer.csv")
    accuracies = (
        pd.read_csv(directory / f"{name}.csv").groupby("method")["oa"].mean()
        for name in ("results", "peer")
    )
    quality = " and ".join("src {src:.1%}, hsvm {hsvm:.1%}".format(**means) for means in accuracies)
    print_speedup(f"KSC curve, {SEED_COUNT} seeds", cost.seconds, peer_cost.seconds, quality)


def benchmark_map(
    name: str, cube: np.ndarray, train_labels: np.ndarray, test_labels: np.ndarray, directory: Path
) -> None:
    """Time `map` against a grid-searched SVM. The labels are rasters, with 0 for no label."""
    input_paths = directory / "cube.npy", directory / "truth.npy"
    map_path, peer_map_path = directory / "map.npy", directory / "peer.npy"
    np.save(input_paths[0], cube)
    np.save(input_paths[1], train_labels)
    cost = run_command("hyperspectral", "map", *input_paths, "--out", map_path)
    peer_cost = run_python(PEER_DIRECTORY / "grid_svm.py", *input_paths, peer_map_path)
    accuracies = [
        (np.load(path) == test_labels)[test_labels > 0].mean() for path in (map_path, peer_map_path)
    ]
    quality = "accuracy {:.1%} and {:.1%}".format(*accuracies)
    print_speedup(f"map, {name}", cost.seconds, peer_cost.seconds, quality)


def benchmark_indian_pines_map(pixels: LabelledPixels, directory: Path) -> None:
    """Time `map` with 10% of the labels of a blocked split."""
    simulation = LabellingSimulation(pixels)
    split = draw_split(pixels.classes, pixels.positions, "blocked", seed=0)
    cube = np.asarray(simulation.cube.data)
    train_labels, test_labels = np.zeros((2, *cube.shape[:2]), np.uint8)
    for raster, indices in (
        (train_labels, split.get_train_indices(0.1)),
        (test_labels, split.test_indices),
    ):
        ground_truth = simulation.select_ground_truth(indices)
        raster[ground_truth.rows, ground_truth.cols] = ground_truth.classes
    benchmark_map("Indian Pines, blocked 10%", cube, train_labels, test_labels, directory)


def benchmark_small_commands(directory: Path) -> None:
    """Time each hyperspectral command on a small generated scene."""
    ground_truth = generate_truth()
    label_mask = np.random.default_rng(0).random(ground_truth.shape) < 0.1
    input_paths = directory / "cube.npy", directory / "truth.npy"
    np.save(input_paths[0], generate_cube(ground_truth))
    np.save(input_paths[1], ground_truth * label_mask)
    for command, output_name, *options in (
        ("map", "small.tif"),
        ("budget", "budget"),
        ("suggest", "pixels.csv"),
        ("curve", "curve", "--rates", "0.5", "--seeds", "1"),
    ):
        output_path = directory / output_name
        cost = run_command("hyperspectral", command, *input_paths, "--out", output_path, *options)
        print(f"{command}, 48 × 48 px with about 150 labels: {cost.seconds:.1f} s")


if __name__ == "__main__":
    scenes = load_real_scenes()
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        benchmark_curve(directory)
        benchmark_indian_pines_map(scenes["indian-pines"], directory)
        cube, ground_truth, labels = generate_mosaic(scenes["ksc-10"], 512, 614)
        benchmark_map(
            "a 512 × 614 mosaic of KSC spectra", cube, labels, ground_truth - labels, directory
        )
        benchmark_small_commands(directory)

"""Grow 1% of the labels to 15% in rounds of `suggest`, against 15% and 30% drawn at random."""

import numpy as np
import pandas as pd
from scenes import LabellingSimulation, load_real_scenes

from lcr_tf.hyperspectral import suggest_pixels
from lcr_tf.hyperspectral.model_selection.train_test_split import draw_split

SEEDS, ROUND_COUNT = range(10), 10
TRIALS = (("ksc-10", "random"), ("indian-pines", "random"), ("indian-pines", "blocked"))


def run_trial(simulation: LabellingSimulation, split_kind: str, seed: int) -> dict[str, float]:
    """Return the final number of labels, and the test accuracy in per cent of each strategy."""
    split = draw_split(simulation.pixels.classes, simulation.pixels.positions, split_kind, seed)
    # Only pixels of the training pool may be suggested. The others keep the index -1.
    pool = simulation.select_ground_truth(split.pool_indices)
    index_raster = np.full(simulation.cube.data.shape[:2], -1)
    index_raster[pool.rows, pool.cols] = split.pool_indices
    labelled_indices, final_count = (
        split.get_train_indices(0.01),
        len(split.get_train_indices(0.3)) // 2,
    )
    label_counts = np.linspace(len(labelled_indices), final_count, ROUND_COUNT + 1).astype(int)
    for label_count in label_counts[1:]:
        suggestions = suggest_pixels(
            simulation.cube,
            simulation.select_ground_truth(labelled_indices),
            label_count - len(labelled_indices),
            within=index_raster >= 0,
            seed=seed,
        )
        suggested_indices = index_raster[suggestions["row"], suggestions["col"]]
        labelled_indices = np.union1d(labelled_indices, suggested_indices)
    indices_by_strategy = {
        "suggested": labelled_indices,
        "15% random": split.get_train_indices(0.15),
        "30% random": split.get_train_indices(0.3),
    }
    accuracies = {
        strategy: 100 * simulation.compute_accuracy(train_indices, split.test_indices, seed)
        for strategy, train_indices in indices_by_strategy.items()
    }
    return {"labels": len(labelled_indices), **accuracies}


if __name__ == "__main__":
    simulations = {name: LabellingSimulation(pixels) for name, pixels in load_real_scenes().items()}
    results = pd.DataFrame(
        {"data": name, "split": split_kind} | run_trial(simulations[name], split_kind, seed)
        for name, split_kind in TRIALS
        for seed in SEEDS
    )
    print(results.groupby(["data", "split"], sort=False).agg(["mean", "std"]).round(2).to_string())

"""How often the 95% intervals of `assess` hold, on maps of real scenes whose truth is known.

python benchmarks/assessment_coverage.py [CUBE TRUTH]...

Each scene is mapped from 5 and from 30 labels a class. The pixels that have a true class form
the population, which `sample` draws from. Without arguments, the scene is Indian Pines.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from lcr_tf.datasets import locate
from lcr_tf.hyperspectral import SceneMapper, assess_map, sample_map
from lcr_tf.hyperspectral.model_selection.folds import draw_ranks_in_class
from lcr_tf.io import read_cube, read_truth

TRIAL_COUNT, POINT_COUNT = 200, 500
COLUMNS = ("area_proportion", "users_accuracy", "producers_accuracy")


def measure_coverage(mapped: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Return the fraction of intervals that contain the true value, over all trials and classes."""
    census = assess_map(mapped, truth)
    outcomes: dict[str, list[pd.Series]] = {name: [] for name in ("oa", *COLUMNS)}
    for seed in range(TRIAL_COUNT):
        points = sample_map(mapped, POINT_COUNT, seed=seed)
        points["class"] = truth[points["row"], points["col"]]
        result = assess_map(mapped, points)
        holds = result.scores["oa_lower"] <= census.scores["oa"] <= result.scores["oa_upper"]
        outcomes["oa"].append(pd.Series([holds]))
        for column in COLUMNS:
            table = result.classes.dropna(subset=column)
            expected = census.classes.loc[table.index, column]
            lower, upper = table[f"{column}_lower"] - 1e-9, table[f"{column}_upper"] + 1e-9
            outcomes[column].append(expected.between(lower, upper))
    coverage = {name: pd.concat(series).mean() for name, series in outcomes.items()}
    worst_area = pd.concat(outcomes["area_proportion"]).groupby(level=0).mean().min()
    return {"true accuracy": census.scores["oa"], **coverage, "area, worst class": worst_area}


def main() -> None:
    """Print a row for each scene and number of labels."""
    paths = sys.argv[1:] or [str(locate("indian-pines")[role]) for role in ("cube", "truth")]
    rows = {}
    for cube_path, truth_path in zip(paths[::2], paths[1::2], strict=True):
        cube = read_cube(cube_path)
        labels = read_truth(truth_path, cube)
        class_indices = np.unique(labels.classes, return_inverse=True)[1]
        truth = np.zeros(cube.pixel_shape, int)
        truth[labels.rows, labels.cols] = class_indices + 1
        ranks = np.zeros_like(truth)
        ranks[labels.rows, labels.cols] = draw_ranks_in_class(
            class_indices, np.random.default_rng(0)
        )
        for label_count in (5, 30):
            mapped = SceneMapper(cube, truth * (ranks < label_count)).map(mask=truth).classes
            rows[Path(cube_path).stem, label_count] = measure_coverage(mapped, truth * (mapped > 0))
    print((100 * pd.DataFrame(rows).T).round(1).to_string())


if __name__ == "__main__":
    main()

"""Compare the forecast accuracy at three times the number of labels with the measured one."""

import pandas as pd
from scenes import LabellingSimulation, load_real_scenes

from lcr_tf.hyperspectral import label_budget
from lcr_tf.hyperspectral.model_selection.train_test_split import draw_split

SEEDS = range(10)
RATES_BY_TRIAL = {
    ("ksc-10", "random"): (0.02, 0.05, 0.1, 0.25),
    ("indian-pines", "random"): (0.01, 0.05, 0.1),
    ("indian-pines", "blocked"): (0.01, 0.05, 0.1),
}


def run_trial(
    simulation: LabellingSimulation, split_kind: str, rate: float, seed: int
) -> dict[str, float]:
    """Forecast from `rate` to three times `rate`, and return the errors in percentage points."""
    split = draw_split(simulation.pixels.classes, simulation.pixels.positions, split_kind, seed)
    initial_indices, final_indices = (
        split.get_train_indices(rate),
        split.get_train_indices(round(3 * rate, 6)),
    )
    ground_truth = simulation.select_ground_truth(initial_indices)
    budget = label_budget(simulation.cube, ground_truth, split=split_kind, seed=seed)
    forecast = 100 * budget.forecast([len(final_indices)]).iloc[0]
    actual = 100 * simulation.compute_accuracy(final_indices, split.test_indices, seed)
    return {
        "labels": len(initial_indices),
        "actual": actual,
        "bias": forecast["oa"] - actual,
        "error": abs(forecast["oa"] - actual),
        "width": forecast["oa_high"] - forecast["oa_low"],
        "coverage": 100 * float(forecast["oa_low"] <= actual <= forecast["oa_high"]),
    }


if __name__ == "__main__":
    simulations = {name: LabellingSimulation(pixels) for name, pixels in load_real_scenes().items()}
    results = pd.DataFrame(
        {"data": name, "split": split_kind, "rate": rate}
        | run_trial(simulations[name], split_kind, rate, seed)
        for (name, split_kind), rates in RATES_BY_TRIAL.items()
        for rate in rates
        for seed in SEEDS
    )
    print(results.groupby(["data", "split", "rate"], sort=False).mean().round(1).to_string())
    print(results.groupby("split")[["error", "coverage"]].mean().round(1).to_string())

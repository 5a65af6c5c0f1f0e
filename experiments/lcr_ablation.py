"""Run the ablation of LCR on UCM. It takes about an hour with no GPU, and resumes."""

from typing import Annotated

from typer import Option

from lcr_tf.cli import options
from lcr_tf.cli.runner import print_run_result, run_script


def main(
    out: options.OptionalOut = None,
    scale: options.Scale = None,
    rate: Annotated[float, Option(help="The fraction of the training labels to flip.")] = 0.3,
    seeds: options.Seeds = 3,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Compare four variants of LCR with early stopping, a shuffled A and a constant A, on UCM."""
    from lcr_tf.aerial.tasks.settings import PaperSettings
    from lcr_tf.workflows.aerial.ablation import run_ucm_ablation

    settings = PaperSettings(scale=scale)
    result = run_ucm_ablation(out, settings, rate=rate, seeds=seeds, seed=seed, scheduler=scheduler)
    print_run_result(result, json)


if __name__ == "__main__":
    run_script(main)

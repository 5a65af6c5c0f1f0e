"""Run the noise sweep of Hua et al. on UCM. It takes about an hour with no GPU, and resumes."""

from lcr_tf.cli import options
from lcr_tf.cli.runner import print_run_result, run_script


def main(
    out: options.OptionalOut = None,
    scale: options.Scale = None,
    methods: options.SweepMethods = None,
    rates: options.NoiseRates = None,
    seeds: options.Seeds = 1,
    seed: options.Seed = 0,
    effort: options.Effort = "fast",
    backbone: options.Backbone = None,
    weights: options.Weights = None,
    epochs: options.Epochs = None,
    image_size: options.ImageSize = None,
    precision: options.Precision = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Make Table 1 and its plot, Fig. 3 and Table 2 of Hua et al., beside the published values."""
    from lcr_tf.aerial.experiments.sweep import PAPER_METHODS, PAPER_RATES, SweepSettings
    from lcr_tf.aerial.tasks.settings import PaperSettings
    from lcr_tf.workflows.aerial.sweep import run_ucm_sweep

    method_names, noise_rates = options.parse_names(methods), options.parse_rates(rates)
    settings = SweepSettings(
        methods=PAPER_METHODS if method_names is None else method_names,
        rates=PAPER_RATES if noise_rates is None else noise_rates,
        seeds=seeds,
        seed=seed,
        effort=effort,
        paper=PaperSettings(
            scale=scale,
            backbone=backbone,
            weights=weights,
            epochs=epochs,
            image_size=image_size,
            precision=precision,
        ),
    )
    print_run_result(run_ucm_sweep(out, settings, scheduler=scheduler), json)


if __name__ == "__main__":
    run_script(main)

"""Zhou et al. on KSC. It takes a few minutes, and resumes after an interruption."""

from typing import Annotated, Literal

from typer import Option

from lcr_tf.cli import options
from lcr_tf.cli.runner import print_run_result, run_script


def main(
    out: options.OptionalOut = None,
    data: Annotated[
        Literal["ksc", "ksc-10"] | None,
        Option(help="Default: the whole scene, unless only its ten-class part is on this machine."),
    ] = None,
    methods: options.CurveMethods = None,
    rates: options.LabelRates = None,
    seeds: options.Seeds = 10,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Make Table 2 and Figure 1 of Zhou et al., beside the published values."""
    from lcr_tf.workflows.hyperspectral.learning_curve import run_ksc_curve

    result = run_ksc_curve(
        out,
        data,
        methods=options.parse_names(methods),
        rates=options.parse_rates(rates),
        seeds=seeds,
        seed=seed,
        scheduler=scheduler,
    )
    print_run_result(result, json)


if __name__ == "__main__":
    run_script(main)

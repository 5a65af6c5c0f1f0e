"""The root command, with `demo`, `reproduce` and `data`."""

from pathlib import Path
from typing import Annotated

import typer

from lcr_tf import __version__
from lcr_tf.cli import aerial, hyperspectral, options
from lcr_tf.cli.runner import create_app, print_json, print_run_result

app = create_app("Classify remote-sensing imagery when labels are wrong or few.")
data_app = create_app("Data sets by name.")
app.add_typer(aerial.app, name="aerial")
app.add_typer(hyperspectral.app, name="hyperspectral")
app.add_typer(data_app, name="data")


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"lcr-tf {__version__}")
        raise typer.Exit


@app.callback()
def _define_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


@app.command("demo")
def run_demo_command(
    out: options.Out = Path("out", "demo"), seed: options.Seed = 0, json: options.Json = False
) -> None:
    """Run both jobs on generated samples, with no download."""
    from lcr_tf.workflows.demo import run_demo

    print_run_result(run_demo(out, seed), json)


@app.command("reproduce")
def run_reproduce_command(
    out: options.Out,
    scale: options.Scale = None,
    seeds: Annotated[
        int, typer.Option(metavar="N", help="Runs of each network. The KSC curve always has ten.")
    ] = 1,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Make every table and figure of both papers, beside the published values."""
    from lcr_tf.workflows.reproduce import run_reproduction

    print_run_result(
        run_reproduction(out, scale, seeds=seeds, seed=seed, scheduler=scheduler), json
    )


@data_app.command("list")
def run_list_command(json: options.Json = False) -> None:
    """Show every data set, and whether it is on this machine."""
    from lcr_tf.workflows.data import list_data

    if json:
        print_json(list_data())
        return
    for entry in list_data():
        print(
            f"{entry['name']:14}{'here' if entry['paths'] else 'not here':10}{entry['description']}"
        )


@data_app.command("fetch")
def run_fetch_command(
    name: Annotated[str, typer.Argument(help="A name from `lcr-tf data list`.")],
    json: options.Json = False,
) -> None:
    """Get a data set, and print where its files are."""
    from lcr_tf.workflows.data import fetch_data

    paths = fetch_data(name.lower())
    if json:
        print_json(paths)
        return
    for role, path in paths.items():
        print(f"{role}: {path}")

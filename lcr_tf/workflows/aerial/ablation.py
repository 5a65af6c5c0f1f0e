"""The ablation of LCR on UCM."""

from dataclasses import asdict, replace
from pathlib import Path

from lcr_tf.aerial.experiments.ablation import build_ablation_methods
from lcr_tf.aerial.experiments.sweep import SweepSettings, compute_sweep
from lcr_tf.aerial.networks.hardware import detect_hardware
from lcr_tf.aerial.networks.training_config import describe_scale
from lcr_tf.aerial.tasks.settings import PaperSettings
from lcr_tf.datasets import DATASETS, locate
from lcr_tf.io.files import PathLike, compute_sha256
from lcr_tf.report.aerial.ablation import build_ablation_section
from lcr_tf.runs import RunDirectory
from lcr_tf.workflows.aerial.inputs import LabelledImageFiles
from lcr_tf.workflows.aerial.sweep import resolve_scale_name
from lcr_tf.workflows.results import DataOrigin, GridRunResult, write_grid_results


def run_ucm_ablation(
    out: PathLike | None,
    settings: PaperSettings,
    *,
    rate: float = 0.3,
    seeds: int = 3,
    seed: int = 0,
    scheduler: str | None = None,
) -> GridRunResult:
    """Train the networks of `build_ablation_methods` on the same splits and label noise.

    Parameters
    ----------
    out : str, os.PathLike or None
        The run directory. If None, ``out/ucm-ablation-<scale>``.
    settings : PaperSettings
        The training settings of every network. A scale must be given by name.
    rate : float, default 0.3
        The fraction of labels to flip.
    seeds : int, default 3
        The number of seeds, counted up from `seed`.
    seed : int, default 0
        The first seed.
    scheduler : str, optional
        The address of a Dask scheduler whose workers run the jobs.

    Returns
    -------
    GridRunResult
        The report, and the tables of results and training history.
    """
    paths, hardware = locate("ucm"), detect_hardware(scheduler)
    scale_name = resolve_scale_name(settings, hardware)
    settings = replace(settings, scale=scale_name)
    scale = settings.resolve_scale(hardware)
    inputs = LabelledImageFiles.from_paths(paths["images"], paths["labels"])
    run_directory = RunDirectory(out or Path("out", f"ucm-ablation-{scale_name}"))
    sweep_settings = SweepSettings(
        methods=build_ablation_methods(scale, settings.load_label_vectors(list(inputs.labels))),
        rates=[rate],
        seeds=seeds,
        seed=seed,
        paper=settings,
    )
    sweep = compute_sweep(
        inputs.images, inputs.labels, sweep_settings, run_directory.path, scheduler
    )
    origin = DataOrigin(DATASETS["ucm"].title)
    description = [f"Data: {origin.name}.", describe_scale(scale_name, scale, hardware)]
    record = {
        "command": "lcr ablation",
        "settings": {"scale": scale_name, **asdict(scale)},
        "sha256": {
            "images": compute_sha256(inputs.image_paths),
            "labels": compute_sha256(inputs.label_path),
        },
        "hardware": {"gpus": hardware.gpus},
    }
    section = build_ablation_section(description, sweep.results)
    tables = {"results": sweep.results, "history": sweep.history}
    return write_grid_results(run_directory, "Ablation", origin, section, tables, record)

"""The workflow of ``lcr-tf aerial sweep``, and the same sweep on UCM with the published results."""

import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from lcr_tf.aerial.experiments.constant_baselines import score_constant_baselines
from lcr_tf.aerial.experiments.sweep import METHODS, PAPER_METHODS, SweepSettings, compute_sweep
from lcr_tf.aerial.experiments.sweep_result import SweepResult
from lcr_tf.aerial.networks.backbones import locate_weights
from lcr_tf.aerial.networks.hardware import Hardware, detect_hardware
from lcr_tf.aerial.networks.training_config import Scale, describe_scale, get_default_scale_name
from lcr_tf.aerial.tasks.settings import PaperSettings
from lcr_tf.datasets import DATASETS, locate
from lcr_tf.datasets.published_results import HUA_CITATION, get_hua_table_1
from lcr_tf.errors import InputError
from lcr_tf.io.files import PathLike, compute_sha256
from lcr_tf.report.aerial.sweep import build_sweep_section
from lcr_tf.runs import RunDirectory, resolve_methods, resolve_rates, resolve_seeds
from lcr_tf.workflows.aerial.inputs import LabelledImageFiles
from lcr_tf.workflows.aerial.sweep_tables import compute_correlation_panels, sample_examples
from lcr_tf.workflows.results import DataOrigin, GridRunResult, write_grid_results


@dataclass(frozen=True, kw_only=True)
class SweepRunResult(GridRunResult):
    """Extend a written run with `sweep`, the `SweepResult` that holds its test predictions."""

    sweep: SweepResult


def run_sweep(
    inputs: LabelledImageFiles,
    out: PathLike,
    settings: SweepSettings,
    *,
    origin: DataOrigin | None = None,
    scheduler: str | None = None,
) -> SweepRunResult:
    """Run the noise sweep on image files, and write its run directory.

    Parameters
    ----------
    inputs : LabelledImageFiles
        The images and their ground truth.
    out : str or os.PathLike
        The run directory. A rerun computes only the jobs that it does not hold.
    settings : SweepSettings
        The methods, noise and training settings. A scale must be given by name.
    origin : DataOrigin, optional
        How the report names the data. By default, by its file names.
    scheduler : str, optional
        The address of a Dask scheduler whose workers run the jobs.

    Returns
    -------
    SweepRunResult
        The report, its tables and the predictions.
    """
    # Validate the grid before any download.
    rates, seeds = resolve_rates(settings.rates), resolve_seeds(settings.seeds, settings.seed)
    method_names = list(resolve_methods(settings.methods, dict.fromkeys(METHODS, object)))
    paper, label_names = settings.paper, list(inputs.labels)
    files = {"labels": inputs.label_path}
    if isinstance(paper.vectors, str | os.PathLike):
        files["vectors"] = Path(paper.vectors)
    run_directory = RunDirectory(out, [*files.values(), *inputs.image_paths])

    hardware = detect_hardware(scheduler)
    scale_name = resolve_scale_name(paper, hardware)
    paper = replace(paper, scale=scale_name)
    scale, vectors = paper.resolve_scale(hardware), None
    if any(name.startswith("lcr-") for name in method_names):
        vectors = paper.load_label_vectors(label_names)
        paper = replace(paper, vectors=vectors)
    settings = replace(settings, rates=rates, seeds=seeds, paper=paper)

    origin = origin or DataOrigin(
        f"{inputs.image_directory.resolve().name} with {inputs.label_path.name}"
    )
    if settings.noise != "flip":
        origin = replace(origin, published=None)
    description = [
        f"Data: {origin.name}. Used: {len(inputs.labels):,} images, {len(label_names)} labels."
    ]
    if set(method_names) & set(PAPER_METHODS):
        description.append(describe_scale(scale_name, scale, hardware))
        if weights_path := locate_weights(scale.backbone, scale.weights):
            files["weights"] = weights_path
    if "robust" in method_names:
        encoding = settings.resolve_encoding(scale, hardware)
        files["robust weights"] = Path(encoding.weights)
        description.append(
            f"Robust: effort {settings.effort}, {encoding.describe()}, {encoding.precision}."
        )
    file_hashes = {role: compute_sha256(path) for role, path in files.items() if path.is_file()}
    record = {
        "command": "aerial sweep",
        "settings": {
            "noise": settings.noise,
            "scale": scale_name,
            **asdict(scale),
            "effort": settings.effort,
            "sparse_tags": settings.sparse_tags,
            "words": paper.words,
            "bands": settings.bands,
        },
        "inputs": {"images": inputs.image_directory, **files},
        "sha256": {"images": compute_sha256(inputs.image_paths), **file_hashes},
        "hardware": {"gpus": hardware.gpus},
    }

    images = inputs.images
    sweep = compute_sweep(images, inputs.labels, settings, out, scheduler)
    baselines = score_constant_baselines(sweep.duplicate_group_ids, inputs.labels.to_numpy(), seeds)
    examples = sample_examples(sweep, images, inputs.labels, settings.bands)
    section = build_sweep_section(
        description + origin.notes,
        sweep.results,
        baselines,
        examples,
        compute_correlation_panels(vectors, label_names),
        origin.published,
    )
    tables = {
        "results": sweep.results,
        "floors": baselines,
        "examples": examples.labels,
        "history": sweep.history,
    }
    run = write_grid_results(run_directory, "Noise sweep", origin, section, tables, record)
    return SweepRunResult(**vars(run), sweep=sweep)


def run_ucm_sweep(
    out: PathLike | None = None,
    settings: SweepSettings | None = None,
    *,
    scheduler: str | None = None,
) -> SweepRunResult:
    """Reproduce Tables 1 and 2 and Figure 3 of Hua et al., beside the published values.

    Parameters
    ----------
    out : str or os.PathLike, optional
        The run directory. By default, ``out/ucm-<scale>``.
    settings : SweepSettings, optional
        By default, the paper's methods and noise rates with one seed.
    scheduler : str, optional
        The address of a Dask scheduler whose workers run the jobs.

    Returns
    -------
    SweepRunResult
        The report, its tables and the predictions.

    Raises
    ------
    DataNotFoundError
        If UCM is not on this machine and cannot be downloaded.
    """
    paths, settings = locate("ucm"), settings or SweepSettings()
    scale_name = resolve_scale_name(settings.paper, detect_hardware(scheduler))
    origin = DataOrigin(
        DATASETS["ucm"].title,
        published=get_hua_table_1(),
        published_note="Published figures are ResNet-152's at 100 epochs: "
        f"Table 1 of {HUA_CITATION}.",
    )
    return run_sweep(
        LabelledImageFiles.from_paths(paths["images"], paths["labels"]),
        out or Path("out", f"ucm-{scale_name}"),
        replace(settings, paper=replace(settings.paper, scale=scale_name)),
        origin=origin,
        scheduler=scheduler,
    )


def resolve_scale_name(settings: PaperSettings, hardware: Hardware) -> str:
    """Return the name of the preset that `settings` selects, which reports and paths show."""
    if isinstance(settings.scale, Scale):
        raise InputError(f"`scale` must be the name of a preset here, got {settings.scale}.")
    return settings.scale or get_default_scale_name(hardware)

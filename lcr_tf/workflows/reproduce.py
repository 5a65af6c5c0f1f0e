"""The workflow of ``lcr-tf reproduce``: the tables and figures of both papers in one report."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from lcr_tf.aerial.experiments.sweep import SweepSettings
from lcr_tf.aerial.networks.hardware import detect_hardware
from lcr_tf.aerial.networks.training_config import SCALES, get_default_scale_name
from lcr_tf.aerial.tasks.settings import PaperSettings
from lcr_tf.datasets import DATASETS, published_results
from lcr_tf.errors import DataNotFoundError
from lcr_tf.io.files import PathLike
from lcr_tf.io.tables.writer import write_table
from lcr_tf.option_names import convert_keywords_to_options
from lcr_tf.report.aerial.reproduction import build_hua_reproduction
from lcr_tf.report.document import Section, write_page
from lcr_tf.report.hyperspectral.reproduction import build_zhou_reproduction
from lcr_tf.report.latex import format_latex_table
from lcr_tf.report.published_comparison import PaperReproduction
from lcr_tf.runs import RunDirectory, resolve_seeds
from lcr_tf.validation import check_choice
from lcr_tf.workflows.aerial.sweep import run_ucm_sweep
from lcr_tf.workflows.aerial.sweep_tables import select_example_prediction
from lcr_tf.workflows.hyperspectral.learning_curve import get_default_ksc_name, run_ksc_curve
from lcr_tf.workflows.results import REPORT_FILE_NAME, GridRunResult
from lcr_tf.workflows.runtime_estimate import describe_expected_runtime

_LAPTOP_SCALE_WARNING = (
    "Hua et al. is run at laptop scale: a smaller network than the paper's, for a tenth of its "
    "epochs. That tests the paper's claims at this scale, not its figures."
)

log = logging.getLogger(__name__)


@dataclass
class _PartialResults:
    """Accumulate the runs by directory name, and the reason for each missing part by its name."""

    runs: dict[str, GridRunResult] = field(default_factory=dict)
    papers: list[PaperReproduction] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)

    def record_missing(self, part: str, reason: object) -> None:
        self.missing[part] = convert_keywords_to_options(str(reason))
        log.warning("Continuing without %s. %s", part, reason)


def run_reproduction(
    out: PathLike,
    scale: str | None = None,
    *,
    seeds: int = 1,
    seed: int = 0,
    scheduler: str | None = None,
) -> GridRunResult:
    """Reproduce both papers, each in a subdirectory of `out`, and write a combined report.

    A paper whose data is unavailable is skipped, and the report says so.

    Parameters
    ----------
    out : str or os.PathLike
        The run directory. A rerun computes only the jobs that it does not hold.
    scale : {"paper", "laptop"}, optional
        The training configuration for Hua et al. By default, "paper" with a GPU and "laptop"
        without.
    seeds : int, default 1
        The number of seeds for Hua et al. Zhou et al. always has ten, as in that paper.
    seed : int, default 0
        The first seed.
    scheduler : str, optional
        The address of a Dask scheduler whose workers run the jobs.

    Returns
    -------
    GridRunResult
        The combined report and results.

    Raises
    ------
    DataNotFoundError
        If the data of both papers is unavailable.
    """
    run_directory, hardware = RunDirectory(out), detect_hardware(scheduler)
    scale = scale or get_default_scale_name(hardware)
    check_choice("scale", scale, SCALES)
    log.info("%s", describe_expected_runtime(scale, len(resolve_seeds(seeds, seed)), hardware))

    parts = _PartialResults()
    # The shorter run is first, so that all missing data is reported within minutes.
    _reproduce_zhou(parts, run_directory.path, seed, scheduler)
    _reproduce_hua(parts, run_directory.path, scale, seeds, seed, scheduler)
    if not parts.papers:
        raise DataNotFoundError(
            "Neither paper's data is available. The warnings above say how to get it."
        )
    settings = {"scale": scale, "seeds": seeds, "seed": seed}
    record = {"settings": settings, "hardware": {"gpus": hardware.gpus}}
    return _write_outputs(run_directory, parts, record)


def _reproduce_zhou(
    parts: _PartialResults, output_directory: Path, seed: int, scheduler: str | None
) -> None:
    """Run the learning curve on the full KSC scene or, failing that, on its ten-class part."""
    full_scene = "the whole KSC scene"
    dataset_names = list(dict.fromkeys([get_default_ksc_name(), "ksc-10"]))
    if "ksc" not in dataset_names:
        parts.record_missing(
            full_scene, "Only its ten-class part is here. `lcr-tf data fetch ksc` gets it."
        )
    for name in dataset_names:
        try:
            run = run_ksc_curve(output_directory / name, name, seed=seed, scheduler=scheduler)
        except DataNotFoundError as error:
            parts.record_missing(full_scene if name == "ksc" else "Zhou et al.", error)
            continue
        parts.runs[name] = run
        tables = published_results.get_zhou_table_2(), published_results.get_zhou_table_1()
        paper = build_zhou_reproduction(run.sections[0], run.tables, *tables)
        parts.papers.append(paper.add_provenance(DATASETS[name].description, "full", run.results))
        return


def _reproduce_hua(
    parts: _PartialResults,
    output_directory: Path,
    scale: str,
    seeds: int,
    seed: int,
    scheduler: str | None,
) -> None:
    name = f"ucm-{scale}"
    settings = SweepSettings(seeds=seeds, seed=seed, paper=PaperSettings(scale=scale))
    try:
        run = run_ucm_sweep(output_directory / name, settings, scheduler=scheduler)
    except DataNotFoundError as error:
        parts.record_missing("Hua et al.", error)
        return
    parts.runs[name] = replace(run, warning_text="" if scale == "paper" else _LAPTOP_SCALE_WARNING)
    label_names = run.tables["examples"]["label"].unique().tolist()
    paper = build_hua_reproduction(
        run.sections[0],
        run.tables,
        published_results.get_hua_table_1(),
        *select_example_prediction(run.sweep, label_names),
        scale == "paper",
    )
    parts.papers.insert(0, paper.add_provenance(DATASETS["ucm"].description, scale, run.results))


def _write_outputs(
    run_directory: RunDirectory, parts: _PartialResults, record: Mapping[str, Any]
) -> GridRunResult:
    runs, missing = parts.runs, parts.missing
    sections = [paper.section for paper in parts.papers]
    warning_texts = [run.warning_text for run in reversed(runs.values())]
    if missing:
        warning_texts.insert(0, f"Missing: {'; '.join(missing)}".rstrip(".") + ".")
        reasons = [f"Without {part}: {reason}" for part, reason in missing.items()]
        sections.append(Section("What is missing", reasons, []))
    warning_text = " ".join(filter(None, warning_texts))
    results = pd.concat([run.results for run in runs.values()], keys=runs, names=["run"])
    results = results.reset_index("run").reset_index(drop=True).convert_dtypes()
    merged_record = {
        "command": "reproduce",
        **record,
        "runs": list(runs),
        "missing": missing,
        "cells": results["cell"].tolist(),
    }
    report_title = "A reproduction of two papers"
    record_names = ", ".join(["run.json", *(f"{name}/run.json" for name in runs)])
    with run_directory.commit_outputs(merged_record) as staging_directory:
        write_table(results, staging_directory / "results.csv")
        for paper in parts.papers:
            for name, (formatted_table, numeric_table) in paper.tables.items():
                write_table(numeric_table, staging_directory / f"{name}.csv")
                latex = format_latex_table(formatted_table, paper.section.description)
                (staging_directory / f"{name}.tex").write_text(latex, encoding="utf-8")
            for figure in paper.section.figures:
                (staging_directory / figure.file_name).write_bytes(figure.png)
        write_page(
            staging_directory / REPORT_FILE_NAME, report_title, sections, warning_text, record_names
        )
    return GridRunResult(run_directory.path / REPORT_FILE_NAME, sections, results, warning_text)

"""`lcr-tf demo`: both jobs on generated samples, with no download."""

from pathlib import Path

import pandas as pd

from lcr_tf.aerial.experiments.sweep import SweepSettings
from lcr_tf.aerial.tasks.settings import PaperSettings
from lcr_tf.datasets.samples import IMAGE_SIZE, write_samples
from lcr_tf.io.files import PathLike
from lcr_tf.io.tables.writer import write_table
from lcr_tf.report.document import write_page
from lcr_tf.runs import RunDirectory
from lcr_tf.workflows.aerial.inputs import LabelledImageFiles
from lcr_tf.workflows.aerial.sweep import run_sweep
from lcr_tf.workflows.hyperspectral.learning_curve import run_curve
from lcr_tf.workflows.hyperspectral.scene_inputs import SceneInputs
from lcr_tf.workflows.results import REPORT_FILE_NAME, DataOrigin, GridRunResult

GENERATED = DataOrigin(
    "generated samples",
    warning_text="This data is generated, not real imagery. The figures show that both jobs "
    "run, and say nothing about either paper.",
)


def run_demo(out: PathLike, seed: int = 0) -> GridRunResult:
    """Write the samples, run a small sweep and a small curve on them, and join the reports."""
    run_directory = RunDirectory(out)
    samples = write_samples(Path(out, "generated-samples"))
    aerial = run_sweep(
        LabelledImageFiles.from_paths(samples["images"], samples["labels"]),
        Path(out, "aerial"),
        SweepSettings(
            methods=("plain", "lcr-dot", "lcr-euclid", "robust"),
            rates=(0, 0.2, 0.4),
            seed=seed,
            paper=PaperSettings(scale="laptop", backbone="tiny", image_size=IMAGE_SIZE),
        ),
        origin=GENERATED,
    )
    hyperspectral = run_curve(
        SceneInputs(samples["cube"], samples["truth"]),
        Path(out, "hyperspectral"),
        methods=("src", "hsvm", "auto"),
        rates=(0.02, 0.05, 0.1, 0.3),
        seeds=3,
        seed=seed,
        origin=GENERATED,
    )
    sections = aerial.sections + hyperspectral.sections
    results = pd.concat([aerial.results, hyperspectral.results], ignore_index=True)
    record = {
        "command": "demo",
        "data_name": GENERATED.name,
        "settings": {"seed": seed},
        "runs": ["aerial", "hyperspectral"],
        "cells": results["cell"].tolist(),
    }
    with run_directory.commit_outputs(record) as staging_directory:
        write_table(results, staging_directory / "results.csv")
        write_page(
            staging_directory / REPORT_FILE_NAME, "lcr-tf demo", sections, GENERATED.warning_text
        )
    return GridRunResult(
        run_directory.path / REPORT_FILE_NAME, sections, results, GENERATED.warning_text
    )

"""The results that workflows return, and the files that every grid run writes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from lcr_tf.io.tables.writer import write_table
from lcr_tf.report.document import Section, write_page
from lcr_tf.runs import RunDirectory

REPORT_FILE_NAME = "report.html"


@dataclass(frozen=True)
class DataOrigin:
    """The provenance of a run's data, for its report.

    Attributes
    ----------
    name : str
        The name of the data.
    warning_text : str
        A warning to show above the results, such as that the data is generated.
    published : pandas.DataFrame or None
        A paper's results. They are given only for that paper's data.
    published_note : str
        The source and the conditions of `published`.
    """

    name: str
    warning_text: str = ""
    published: pd.DataFrame | None = None
    published_note: str = ""

    @property
    def notes(self) -> list[str]:
        """The lines to add to the report's description."""
        return [self.published_note] if self.published is not None else []


@dataclass(frozen=True)
class GridRunResult:
    """The result of a sweep, a curve, or a command that combines them.

    Attributes
    ----------
    report : pathlib.Path
        The HTML report.
    sections : list of Section
        The report's content.
    results : pandas.DataFrame
        The table of results.csv.
    warning_text : str
        The warning above the report's results, if any.
    tables : mapping of str to pandas.DataFrame
        Every CSV table, by its file's stem.
    """

    report: Path
    sections: list[Section]
    results: pd.DataFrame
    warning_text: str = ""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)


@dataclass(frozen=True)
class WorkflowResult:
    """The output of a command.

    Attributes
    ----------
    text : str
        What the command prints.
    json_summary : mapping
        What it prints as JSON.
    """

    text: str
    json_summary: Mapping[str, Any]


def write_grid_results(
    run_directory: RunDirectory,
    title: str,
    origin: DataOrigin,
    section: Section,
    tables: Mapping[str, pd.DataFrame],
    record: Mapping[str, Any],
) -> GridRunResult:
    """Write the tables, figures, report and record of a sweep or a curve.

    Parameters
    ----------
    run_directory : RunDirectory
        Where to write.
    title : str
        The report's title.
    origin : DataOrigin
        The provenance of the data.
    section : Section
        The report's content.
    tables : mapping of str to pandas.DataFrame
        The CSV tables by stem. It must include "results".
    record : mapping
        What ran. The grid's methods, rates, seeds and cell keys are added.

    Returns
    -------
    GridRunResult
        What was written.
    """
    results = tables["results"]
    axes = {f"{axis}s": results[axis].unique().tolist() for axis in ("method", "rate", "seed")}
    record = {"data_name": origin.name, **axes, **record, "cells": results["cell"].tolist()}
    with run_directory.commit_outputs(record) as staging_directory:
        for name, table in tables.items():
            write_table(table, staging_directory / f"{name}.csv")
        for figure in section.figures:
            (staging_directory / figure.file_name).write_bytes(figure.png)
        write_page(staging_directory / REPORT_FILE_NAME, title, [section], origin.warning_text)
    report_path = run_directory.path / REPORT_FILE_NAME
    return GridRunResult(report_path, [section], results, origin.warning_text, tables)


def convert_to_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows of `table` as JSON-compatible dicts, with None for NaN."""
    return json.loads(table.to_json(orient="records", double_precision=15))

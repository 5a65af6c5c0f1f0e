"""The noise sweep's report, with the table and figure numbers of Hua et al."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from lcr_tf.report.aerial import method_figures
from lcr_tf.report.document import ReportFigure, Section, Table
from lcr_tf.report.published_comparison import (
    PaperReproduction,
    build_comparison_table,
    check_agreement,
    compare_with_published,
    prefix_caption,
)
from lcr_tf.report.tables import format_percent


def build_hua_reproduction(
    sweep_section: Section,
    tables: Mapping[str, pd.DataFrame],
    published: pd.DataFrame,
    correlation: pd.DataFrame,
    prediction: pd.Series,
    matches_paper_setting: bool,
) -> PaperReproduction:
    """Arrange a sweep's report as Tables 1 and 2 and Figs. 1 to 3 of Hua et al.

    Parameters
    ----------
    sweep_section : Section
        The result of `build_sweep_section`, with its figure of correlation matrices.
    tables : mapping of str to pandas.DataFrame
        The sweep's tables "results" and "examples".
    published : pandas.DataFrame
        The paper's Table 1, with the columns `method`, `rate` and `f1`.
    correlation : pandas.DataFrame of shape (n_labels, n_labels)
        The matrix A of Eq. 2, with the label names as columns.
    prediction : pandas.Series of shape (n_labels,)
        The probabilities of one test image, for Fig. 2. The caption quotes its `name`.
    matches_paper_setting : bool
        Whether the sweep ran at the paper's scale.

    Returns
    -------
    PaperReproduction
        The section, and the tables "hua_table_1" and "hua_table_2".

    References
    ----------
    - Hua, Lobry, Mou, Tuia and Zhu (2020). Learning multi-label aerial image classification under
      label noise: a regularization approach using word embeddings.
    """
    results = tables["results"]
    figures = {figure.file_name: figure for figure in sweep_section.figures}
    comparison = compare_with_published(results, published, "f1")
    f1_table, *remaining_tables = sweep_section.tables
    table_1 = prefix_caption("Table 1 of Hua et al", f1_table)
    table_2 = Table(
        "Table 2 of Hua et al. Test images drawn at random, and their labels at "
        f"{format_percent(results['rate'].max())} noise. False positives are marked ×",
        _format_examples(tables["examples"]),
    )
    elements: list[Table | ReportFigure] = [
        table_1,
        replace(figures["f1.png"], file_name="hua_table_1.png"),
        build_comparison_table(results, published, "f1"),
        prefix_caption(
            "Table 2 of Hua et al", figures["examples.png"], file_name="hua_table_2.png"
        ),
        ReportFigure(
            "Fig. 1, redrawn from the word vectors. The labels, with the "
            f"{method_figures.HIGHLIGHTED_EDGE_COUNT} most alike pairs by Eq. 2 in blue",
            "hua_figure_1.png",
            method_figures.plot_label_graph(correlation),
        ),
        ReportFigure(
            f"Fig. 2, redrawn from a prediction of {prediction.name}. The penalty is the mean "
            "distance between the rows of the two matrices",
            "hua_figure_2.png",
            method_figures.plot_penalty_steps(prediction, correlation),
        ),
        prefix_caption("Fig. 3", figures["correlation.png"], file_name="hua_figure_3.png"),
        *remaining_tables,
    ]
    title = "Hua et al.: label correlation regularization on UCM"
    claim_checks = [*sweep_section.claim_checks, check_agreement(comparison, matches_paper_setting)]
    return PaperReproduction(
        Section(title, sweep_section.description, elements, claim_checks),
        {"hua_table_1": (table_1, comparison), "hua_table_2": (table_2, tables["examples"])},
    )


def _format_examples(examples: pd.DataFrame) -> pd.DataFrame:
    """List the labels of each image per method, with "×" before a false positive."""
    marked_labels = examples["label"].mask(~examples["clean"], "×" + examples["label"])
    cells = {
        column: marked_labels[examples[column]].groupby(examples["image"]).agg(", ".join)
        for column in examples.columns.drop(["image", "label"])
    }
    return pd.DataFrame(cells, examples["image"].unique()).fillna("–").rename_axis(columns="image")

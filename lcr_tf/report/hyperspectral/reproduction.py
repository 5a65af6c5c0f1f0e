"""The learning curve's report, with the table and figure numbers of Zhou et al."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from lcr_tf.report.document import ClaimCheck, ReportFigure, Section, Table
from lcr_tf.report.published_comparison import (
    PaperReproduction,
    build_comparison_table,
    check_agreement,
    compare_with_published,
    prefix_caption,
)


def build_zhou_reproduction(
    curve_section: Section,
    tables: Mapping[str, pd.DataFrame],
    published: pd.DataFrame,
    published_classes: pd.DataFrame,
) -> PaperReproduction:
    """Arrange a learning curve's report as Tables 1 and 2 and Figure 1 of Zhou et al.

    Parameters
    ----------
    curve_section : Section
        The result of `build_curve_section`.
    tables : mapping of str to pandas.DataFrame
        The curve's tables "results" and "class_sizes".
    published : pandas.DataFrame
        The paper's Table 2, with the columns `method`, `rate` and `oa`.
    published_classes : pandas.DataFrame
        The paper's Table 1, with the columns `class`, `name` and `pixels`.

    Returns
    -------
    PaperReproduction
        The section, and the tables "zhou_table_1" and "zhou_table_2".

    References
    ----------
    - Zhou, Zhang and Zhang (2015). Relationship between the number of labeled samples and
      classification accuracy based on sparse representation.
    """
    results = tables["results"]
    figures = {figure.file_name: figure for figure in curve_section.figures}
    comparison = compare_with_published(results, published, "oa")
    oa_table, *remaining_tables = curve_section.tables
    classes = published_classes.rename(columns={"pixels": "published"})
    pixel_counts = tables["class_sizes"].set_index("class")["pixels"]
    classes.insert(2, "pixels", pixel_counts.reindex(classes["class"], fill_value=0).to_numpy())
    table_1 = _build_class_table(classes)
    table_2 = prefix_caption("Table 2 of Zhou et al", oa_table)
    elements: list[Table | ReportFigure] = [
        table_2,
        prefix_caption("Figure 1", figures.pop("accuracy.png"), file_name="zhou_figure_1.png"),
        build_comparison_table(results, published, "oa"),
        table_1,
        *(replace(figure, file_name=f"zhou_{name}") for name, figure in figures.items()),
        *remaining_tables,
    ]
    count_matches = classes["pixels"] == classes["published"]
    absent_count = classes["pixels"].eq(0).sum()
    claim = "The classes have the published numbers of pixels"
    evidence = f"{count_matches.sum()} of {len(classes)} have, and {absent_count} are absent."
    claim_checks = [
        *curve_section.claim_checks,
        check_agreement(comparison, count_matches.all()),
        ClaimCheck.from_outcomes(claim, count_matches, evidence),
    ]
    title = "Zhou et al.: sparse representation on KSC"
    return PaperReproduction(
        Section(title, curve_section.description, elements, claim_checks),
        {"zhou_table_1": (table_1, classes), "zhou_table_2": (table_2, comparison)},
    )


def _build_class_table(classes: pd.DataFrame) -> Table:
    by_class = classes.set_index(classes["class"].astype(str) + " " + classes["name"])
    cells = {
        "pixels": by_class["pixels"].map("{:,}".format),
        "share (%)": (100 * by_class["pixels"] / by_class["pixels"].sum()).map("{:.1f}".format),
        "pixels, published": by_class["published"].map("{:,}".format),
    }
    table = pd.DataFrame(cells).rename_axis(columns="class")
    return Table("Table 1 of Zhou et al. Labelled pixels by class", table)

"""Comparison of measured with published scores, and the parts that both reproductions share."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from lcr_tf.report.document import ClaimCheck, ReportFigure, Section, Table
from lcr_tf.report.tables import (
    aggregate_by_rate,
    compute_std_by_rate,
    format_percent,
    format_score_table,
)

# A difference within this many standard deviations is "close". A convention, not tuned.
TOLERANCE_IN_STDS = 2


def compare_with_published(
    results: pd.DataFrame, published: pd.DataFrame, score: str
) -> pd.DataFrame:
    """Compare the mean score of each method and rate with the published one.

    Parameters
    ----------
    results : pandas.DataFrame
        One row per run, with the columns `method`, `rate` and the one that `score` names.
    published : pandas.DataFrame
        Published scores with the same columns.
    score : str
        The name of the score column, which holds fractions.

    Returns
    -------
    pandas.DataFrame
        One row per `method` and `rate` that both inputs have. The mean score, its standard
        deviation `spread`, `published` and `difference` are fractions. `verdict` is "close" if
        the difference is within `TOLERANCE_IN_STDS` times `spread`, else "higher" or "lower".
    """
    columns = {
        score: aggregate_by_rate(results, score),
        "spread": compute_std_by_rate(results, score),
        "published": aggregate_by_rate(published, score),
    }
    fractions = {name: by_rate.unstack() / 100 for name, by_rate in columns.items()}
    comparison = pd.concat(fractions, axis=1)
    comparison = comparison.dropna(subset=[score, "published"]).reset_index()
    comparison["difference"] = comparison[score] - comparison["published"]
    direction = np.where(comparison["difference"] > 0, "higher", "lower")
    is_close = comparison["difference"].abs() <= TOLERANCE_IN_STDS * comparison["spread"]
    comparison["verdict"] = np.where(is_close, "close", direction)
    return comparison.round(6)


def build_comparison_table(results: pd.DataFrame, published: pd.DataFrame, score: str) -> Table:
    """Format the result of `compare_with_published` for a report.

    Parameters
    ----------
    results : pandas.DataFrame
        One row per run, with the columns `method`, `rate` and the one that `score` names.
    published : pandas.DataFrame
        Published scores with the same columns.
    score : str
        The name of the score column, which holds fractions.

    Returns
    -------
    Table
        One row per method and rate, in per cent.
    """
    comparison = compare_with_published(results, published, score)
    formatted_scores = format_score_table(results, score, published)
    cells = {
        f"{row.method}, {format_percent(row.rate)}": {
            "measured": formatted_scores.loc[row.method, row.rate],
            "published": formatted_scores.loc[f"{row.method}, published", row.rate],
            "difference": f"{100 * row.difference:+.1f}",
            "verdict": row.verdict,
        }
        for row in comparison.itertuples()
    }
    caption = (
        "Each result beside the published one (%). It is close if they differ by no more than "
        f"{TOLERANCE_IN_STDS} times its ±"
    )
    return Table(caption, pd.DataFrame(cells).T.rename_axis(columns="method, rate"))


def check_agreement(comparison: pd.DataFrame, matches_paper_setting: bool) -> ClaimCheck:
    """Check that the measured scores are close to the published ones.

    Parameters
    ----------
    comparison : pandas.DataFrame
        The result of `compare_with_published`.
    matches_paper_setting : bool
        Whether the experiment used the paper's data and scale. If not, the evidence says so.

    Returns
    -------
    ClaimCheck
        One outcome per row of `comparison`.
    """
    verdict_counts, differences = Counter(comparison["verdict"]), 100 * comparison["difference"]
    evidence = (
        f"Of {len(comparison)} results, {verdict_counts['close']} are close, "
        f"{verdict_counts['higher']} are higher and {verdict_counts['lower']} lower. "
        f"The difference runs from {differences.min():+.1f} to {differences.max():+.1f}."
    )
    if not matches_paper_setting:
        evidence += " The setting is not the paper's, so this neither confirms nor refutes them."
    claim = "The figures are close to the published ones"
    return ClaimCheck.from_outcomes(claim, comparison["verdict"] == "close", evidence)


@dataclass(frozen=True)
class PaperReproduction:
    """Hold the reproduction of one paper.

    Attributes
    ----------
    section : Section
        The report, with the paper's table and figure numbers.
    tables : mapping of str to (Table, pandas.DataFrame)
        Each numbered table by file stem: formatted for display, and as numbers for CSV.
    """

    section: Section
    tables: Mapping[str, tuple[Table, pd.DataFrame]]

    def add_provenance(self, data_name: str, scale_name: str, results: pd.DataFrame) -> Self:
        """Add the columns `data`, `scale` and `seeds` to each numeric table.

        Parameters
        ----------
        data_name : str
            The description of the data set.
        scale_name : str
            The name of the scale at which the experiment ran.
        results : pandas.DataFrame
            The runs, whose distinct `seed` values are joined with ";".

        Returns
        -------
        PaperReproduction
            A copy in which each numeric table states its provenance.
        """
        seeds = ";".join(map(str, results["seed"].unique()))
        provenance = {"data": data_name, "scale": scale_name, "seeds": seeds}
        tables = {
            name: (display_table, numeric_table.assign(**provenance))
            for name, (display_table, numeric_table) in self.tables.items()
        }
        return replace(self, tables=tables)


def prefix_caption[Element: (Table, ReportFigure)](
    prefix: str, element: Element, **changes: Any
) -> Element:
    """Copy a table or figure, with a prefix before its caption.

    Parameters
    ----------
    prefix : str
        The element's number in the paper, such as "Fig. 3". A full stop is added to it.
    element : Table or ReportFigure
        The element to copy.
    **changes
        Other fields to replace, such as `file_name`.

    Returns
    -------
    Table or ReportFigure
        The copy.
    """
    return replace(element, caption=f"{prefix}. {element.caption}", **changes)

"""The report section of the LCR ablation: its scores, paired t-tests and figure."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from lcr_tf.report.document import ClaimCheck, ReportFigure, Section, Table
from lcr_tf.report.plots import COLOURS, GREY, render_as_png
from lcr_tf.report.tables import describe_seeds, format_percent, format_score_table

METHOD_TITLES = {
    "plain": "plain",
    "early-stopping": "plain, with early stopping",
    "lcr-dot": "Eq. 6",
    "eq5": "Eq. 5",
    "eq5-weak": "Eq. 5 at α = 1/L",
    "off-diagonal": "Eq. 6, A scaled off the diagonal",
    "shuffled": "control: shuffled A",
    "constant": "control: constant A",
}
LCR_VARIANTS = ("lcr-dot", "eq5", "eq5-weak", "off-diagonal")
CONTROL_METHODS = ("shuffled", "constant")
SCORE_TITLES = {"f1": "F1", "map": "mAP"}
CONFIDENCE_LEVEL = 0.95  # of the one-sided t-tests; a convention, not tuned


def build_ablation_section(description: list[str], results: pd.DataFrame) -> Section:
    """Build the report section of the ablation.

    Parameters
    ----------
    description : list of str
        Paragraphs on the data and settings.
    results : pandas.DataFrame
        The results of a noise sweep at one rate, with the methods of `METHOD_TITLES`.

    Returns
    -------
    Section
        The score table and its figure. Claims are checked only if there are two seeds or more.
    """
    seeds, rate = results["seed"].unique().tolist(), results["rate"].iloc[0]
    column_titles = SCORE_TITLES | {"noise_fitted": "wrong labels repeated"}
    cells = pd.DataFrame(
        {title: format_score_table(results, score)[rate] for score, title in column_titles.items()}
    )
    mean_label_counts = results.groupby("method")["labels_predicted"].mean()
    cells["labels given to an image"] = mean_label_counts.map("{:.1f}".format)
    protocol = (
        f"{format_percent(rate)} of the training labels are flipped. A is from Eq. 2. "
        f"{describe_seeds(seeds)}. A method counts as ahead if a one-sided t-test, paired by seed, "
        f"says so at {format_percent(CONFIDENCE_LEVEL)}."
    )
    elements: list[Table | ReportFigure] = [
        Table("Scores on clean test labels (%)", cells.rename(index=METHOD_TITLES)),
        ReportFigure(
            "A point per seed, and their mean", "ablation.png", _plot_scores_by_seed(results)
        ),
    ]
    claim_checks = check_ablation_claims(results) if len(seeds) > 1 else []
    return Section("Does LCR work, and why?", [*description, protocol], elements, claim_checks)


def check_ablation_claims(results: pd.DataFrame) -> list[ClaimCheck]:
    """Check LCR against the baselines and controls, by one-sided t-tests paired by seed.

    Parameters
    ----------
    results : pandas.DataFrame
        One row per `method` and `seed`, with the scores `f1` and `map`, for two seeds or more.

    Returns
    -------
    list of ClaimCheck
        One check per claim and score, with one outcome per pair of methods.
    """
    pairs_by_claim = {
        "LCR is ahead of the plain network": [(method, "plain") for method in LCR_VARIANTS],
        "LCR is ahead of early stopping": [(method, "early-stopping") for method in LCR_VARIANTS],
        "The word vectors are ahead of the controls": [
            ("lcr-dot", method) for method in CONTROL_METHODS
        ],
    }
    by_seed = results.pivot(index="seed", columns="method")
    return [
        _check_paired_gains(f"{claim} in {title}", by_seed[score], pairs)
        for claim, pairs in pairs_by_claim.items()
        for score, title in SCORE_TITLES.items()
    ]


def _check_paired_gains(
    claim: str, scores: pd.DataFrame, pairs: list[tuple[str, str]]
) -> ClaimCheck:
    """Test that the first method of each pair scores higher. `scores` is (seeds, methods)."""
    gains = pd.DataFrame({pair: 100 * (scores[pair[0]] - scores[pair[1]]) for pair in pairs})
    is_significant = gains.mean() > stats.t.ppf(CONFIDENCE_LEVEL, len(gains) - 1) * gains.sem()
    # The evidence names each pair by the member that differs between the pairs.
    varying_index = int(len({method for method, _ in pairs}) == 1)
    gain_summary = "; ".join(
        f"{METHOD_TITLES[pair[varying_index]]}: {gain.mean():+.1f} ± {gain.sem():.1f}"
        for pair, gain in gains.items()
    )
    evidence = f"The lead, ± its standard error. {gain_summary}."
    return ClaimCheck.from_outcomes(claim, is_significant, evidence)


@render_as_png
def _plot_scores_by_seed(results: pd.DataFrame) -> Figure:
    figure = Figure((9, 3.6))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (score, title) in zip(panels, SCORE_TITLES.items(), strict=True):
        for row_index, method in enumerate(METHOD_TITLES):
            values = 100 * results.loc[results["method"] == method, score]
            colour = COLOURS[0 if method in LCR_VARIANTS else 1 if method in CONTROL_METHODS else 2]
            axes.plot(values, np.full(len(values), row_index), "o", color=colour, alpha=0.6)
            axes.plot(values.mean(), row_index, "|", color="black", markersize=14)
            if method == "plain":
                axes.axvline(values.mean(), color=GREY, linestyle=":", linewidth=1)
        axes.set_yticks(range(len(METHOD_TITLES)), list(METHOD_TITLES.values()))
        axes.set(xlabel=f"{title} on clean test labels (%)", ylim=(len(METHOD_TITLES) - 0.5, -0.5))
        axes.grid(True)
    return figure

"""The figures of a learning curve: accuracy against the rate, and the theoretical bounds."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lcr_tf.report.plots import COLOURS, GREY, draw_score_curves, render_as_png


@render_as_png
def plot_learning_curve(results: pd.DataFrame, published: pd.DataFrame | None) -> Figure:
    """Plot each method's overall accuracy against the rate, as in Figure 1 of Zhou et al.

    The main axis is the rate, which is comparable across data sets. For a random split, a second
    axis shows the number of training pixels.

    Parameters
    ----------
    results : pandas.DataFrame
        One row per run, with the columns `method`, `rate`, `oa`, `split` and `n_labelled`.
    published : pandas.DataFrame or None
        Published scores (`method`, `rate`, `oa`), drawn dashed.

    Returns
    -------
    bytes
        The figure as a PNG image.
    """
    figure = Figure((9, 4.6))
    axes = figure.subplots()
    draw_score_curves(axes, results, "oa", published, "published (13 classes)")
    # With a blocked split, the pixel count need not be proportional to the rate.
    if results["split"].eq("random").all():
        total_counts = results["n_labelled"] / results["rate"]
        pixels_per_percent = total_counts.iloc[results["rate"].argmax()] / 100
        count_axis = axes.secondary_xaxis(
            "top",
            (
                lambda percent: percent * pixels_per_percent,
                lambda pixel_count: pixel_count / pixels_per_percent,
            ),
        )
        count_axis.set_xlabel("training pixels in this run")
    axes.set(xlabel="share of the labelled pixels that trains (%)", ylabel="overall accuracy (%)")
    figure.legend(loc="outside right upper")
    return figure


@render_as_png
def plot_dictionary_statistics(dictionary_statistics: pd.DataFrame) -> Figure:
    """Plot coherence and residuals against dictionary size, beside the bounds of Zhou et al.

    Parameters
    ----------
    dictionary_statistics : pandas.DataFrame
        The table of ``bounds.csv``: one row per rate and class.

    Returns
    -------
    bytes
        The figure as a PNG image.
    """
    figure = Figure((9, 4.8))
    coherence_axes, residual_axes = figure.subplots(1, 2, sharex=True)
    multi_atom_rows = dictionary_statistics[dictionary_statistics["atoms"] > 1]
    coherence_axes.plot(
        multi_atom_rows["atoms"],
        multi_atom_rows["coherence"],
        ".",
        color=COLOURS[0],
        label="measured (Eq. 2.3)",
    )
    coherence_axes.plot(
        multi_atom_rows["atoms"],
        multi_atom_rows["welch_bound"],
        ".",
        color=COLOURS[1],
        label="Welch bound (Eq. 2.4)",
    )
    coherence_axes.axhline(
        1 / 3, color=GREY, linestyle="--", linewidth=1, label="Eq. 2.6 needs less than this"
    )
    coherence_axes.set(ylabel="mutual coherence μ", ylim=(-0.03, 1.05))

    label_by_column = {
        "residual": f"lasso residual at λ = {dictionary_statistics['lam'].iloc[0]:g} (Eq. 2.2)",
        "residual_bound": "bound at m = 1 (Eq. 2.11), where M > N",
        "one_atom_error": "σ₁, the error of the best atom (Eq. 2.7)",
    }
    for (column, label), colour in zip(label_by_column.items(), COLOURS, strict=False):
        finite_rows = dictionary_statistics[np.isfinite(dictionary_statistics[column])]
        residual_axes.plot(
            finite_rows["atoms"], finite_rows[column], ".", color=colour, label=label
        )
    residual_axes.set(ylabel="mean over the class's own test pixels", ylim=(0, None))

    for axes in (coherence_axes, residual_axes):
        axes.axvline(
            dictionary_statistics["bands"].iloc[0],
            color=GREY,
            linestyle=":",
            label="M = N, the bands",
        )
        axes.set(xscale="log", xlabel="atoms in the class's dictionary, M")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.legend(loc="upper left", bbox_to_anchor=(0, -0.17), fontsize=9)
    return figure

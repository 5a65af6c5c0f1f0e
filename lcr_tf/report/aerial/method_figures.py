"""The schematic Figs. 1 and 2 of Hua et al., drawn from a real matrix A and a real prediction."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lcr_tf.report.plots import COLOURS, GREY, render_as_png

HIGHLIGHTED_EDGE_COUNT = 12


@render_as_png
def plot_label_graph(correlation: pd.DataFrame) -> Figure:
    """Plot the labels as a graph on a circle, as in Fig. 1 of Hua et al.

    Average-linkage clustering orders the labels, so that correlated ones are adjacent. The
    `HIGHLIGHTED_EDGE_COUNT` largest off-diagonal pairs are drawn in blue.

    Parameters
    ----------
    correlation : pandas.DataFrame of shape (n_labels, n_labels)
        The symmetric matrix A, with values in [0, 1] and the label names as columns.

    Returns
    -------
    bytes
        The figure as a PNG image.
    """
    from scipy.cluster import hierarchy

    row_indices, column_indices = np.triu_indices(len(correlation), 1)
    edge_weights = correlation.to_numpy()[row_indices, column_indices]
    linkage = hierarchy.linkage(1 - edge_weights, "average", optimal_ordering=True)
    angles = 2 * np.pi * np.argsort(hierarchy.leaves_list(linkage)) / len(correlation)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    figure = Figure((6.4, 4.8))
    axes = figure.subplots()
    ranks = np.argsort(np.argsort(-edge_weights))
    for row, column, weight, rank in zip(
        row_indices, column_indices, edge_weights, ranks, strict=True
    ):
        if rank < HIGHLIGHTED_EDGE_COUNT:
            axes.plot(*points[[row, column]].T, color=COLOURS[0], lw=2)
        else:
            axes.plot(*points[[row, column]].T, color=GREY, lw=0.5, alpha=weight**1.5)
    axes.plot(*points.T, "o", color="black")
    for label, (x, y) in zip(correlation, points, strict=True):
        alignment = "center" if abs(x) < 0.2 else "left" if x > 0 else "right"
        axes.text(1.08 * x, 1.1 * y, label, ha=alignment, va="center")
    axes.set(aspect="equal", xlim=(-1.6, 1.6), ylim=(-1.2, 1.2))
    axes.axis("off")
    return figure


@render_as_png
def plot_penalty_steps(probabilities: pd.Series, correlation: pd.DataFrame) -> Figure:
    """Plot a prediction and the two masked matrices that Eq. 6 compares, as in Fig. 2.

    Parameters
    ----------
    probabilities : pandas.Series of shape (n_labels,)
        The prediction for one image. Only the rows of labels above 0.5 are drawn in the matrices.
    correlation : pandas.DataFrame of shape (n_labels, n_labels)
        The symmetric matrix A, with values in [0, 1] and the label names as columns.

    Returns
    -------
    bytes
        The figure as a PNG image.
    """
    is_predicted = probabilities.to_numpy() > 0.5
    label_indices = np.arange(len(correlation))
    mask = np.where(is_predicted[:, None] & (label_indices[:, None] != label_indices), 1, np.nan)
    figure = Figure((10, 4.4))
    bar_axes, *panels = figure.subplots(1, 3, sharey=True, width_ratios=[1, 2, 2])
    bar_axes.barh(label_indices, probabilities, color=np.where(is_predicted, COLOURS[0], "#bbbbbb"))
    bar_axes.axvline(0.5, color=GREY, linestyle="--", linewidth=1)
    bar_axes.set(xlim=(0, 1), title="the prediction ŷ")
    bar_axes.set_yticks(label_indices, list(correlation), fontsize=9)
    matrices = {
        "ŷ, in each predicted label's row": mask * probabilities.to_numpy(),
        "is drawn towards those rows of A": mask * correlation.to_numpy(),
    }
    for axes, (title, matrix) in zip(panels, matrices.items(), strict=True):
        image = axes.imshow(matrix, cmap="viridis", vmin=0, vmax=1, aspect="auto")
        axes.set_title(title)
        axes.set_xticks(label_indices, list(correlation), rotation=90, fontsize=9)
    figure.colorbar(image, ax=panels, shrink=0.7)
    return figure

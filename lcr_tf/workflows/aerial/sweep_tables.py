"""The example predictions and correlation matrices that a sweep's report shows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lcr_tf.aerial import correlation_matrix, label_vectors
from lcr_tf.aerial.experiments.sweep_result import SweepResult
from lcr_tf.io import Images, Preprocessing
from lcr_tf.report.aerial.sweep import Examples

EXAMPLE_COUNT = 4
THUMBNAIL_SIZE = 192  # pixels


def sample_examples(
    sweep: SweepResult, images: Images, labels: pd.DataFrame, bands: Sequence[int] | None
) -> Examples:
    """Sample test images at random from the jobs with the highest rate and the first seed.

    Parameters
    ----------
    sweep : SweepResult
        The finished sweep.
    images : Images
        The images on which it ran.
    labels : pandas.DataFrame
        Their ground truth.
    bands : sequence of int or None
        The red, green and blue bands of the thumbnails.

    Returns
    -------
    Examples
        The thumbnails, their ground truth, and each method's predicted labels.
    """
    results = sweep.results
    rate, seed = results["rate"].max(), results["seed"].iloc[0]
    rows = results[(results["rate"] == rate) & (results["seed"] == seed)]
    test_indices = sweep.predictions[rows["cell"].iloc[0]].test_indices
    sample = np.random.default_rng(seed).permutation(len(test_indices))[:EXAMPLE_COUNT]
    clean_labels = labels.iloc[test_indices[sample]].rename_axis(index="image", columns="label")
    table = clean_labels.stack().rename("clean").reset_index()
    for row in rows.itertuples():
        table[row.method] = sweep.predictions[row.cell].predicted_labels[sample].ravel()
    preprocessing = Preprocessing(THUMBNAIL_SIZE, bands)
    thumbnails = images.read_subset(test_indices[sample].tolist(), preprocessing)
    return Examples(rate, table, dict(zip(clean_labels.index, thumbnails, strict=True)))


def select_example_prediction(
    sweep: SweepResult, label_names: list[str]
) -> tuple[pd.DataFrame, pd.Series]:
    """Select the inputs of Figure 2 of Hua et al. from a sweep on UCM.

    Parameters
    ----------
    sweep : SweepResult
        A finished sweep that includes the method "lcr-dot".
    label_names : list of str
        UCM's labels, in the order of the predictions.

    Returns
    -------
    correlation : pandas.DataFrame
        The label correlation matrix.
    probabilities : pandas.Series
        From the first "lcr-dot" job, those of the test image with the most predicted labels.
    """
    row = sweep.results.query("method == 'lcr-dot'").iloc[0]
    predictions = sweep.predictions[row["cell"]]
    probabilities = predictions.probabilities[predictions.predicted_labels.sum(axis=1).argmax()]
    correlation = correlation_matrix(label_vectors(label_names))
    return (
        pd.DataFrame(correlation, label_names, label_names),
        pd.Series(probabilities, label_names, name=f"lcr-dot at {row['rate']:.0%} noise"),
    )


def compute_correlation_panels(
    vectors: np.ndarray | None, label_names: list[str]
) -> dict[str, pd.DataFrame]:
    """Compute the correlation matrix for each measure and normalization.

    Parameters
    ----------
    vectors : numpy.ndarray of shape (n_labels, n_dimensions) or None
        The labels' word vectors.
    label_names : list of str
        The names of the rows and columns.

    Returns
    -------
    dict of str to pandas.DataFrame
        Four matrices by panel title, or none if `vectors` is None.
    """
    if vectors is None:
        return {}
    measures = {"dot": "Eq. 2, dot product", "euclid": "Eq. 3, exp(−distance)"}
    normalizations = {"all": "over all entries", "off-diagonal": "off the diagonal"}
    return {
        f"{measure_title}\nmin-max {normalization_title}": pd.DataFrame(
            correlation_matrix(vectors, measure, normalization), label_names, label_names
        )
        for normalization, normalization_title in normalizations.items()
        for measure, measure_title in measures.items()
    }

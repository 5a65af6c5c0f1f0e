"""The stratified estimator of accuracy and area of Olofsson et al. (2014), on arrays."""

from dataclasses import dataclass

import numpy as np

Z_95 = 1.96
# If n random points show no error, its rate is below 3 / n with 95% confidence.
RULE_OF_THREE = 3
MAX_VARIANCE = 0.25  # of a variable from 0 to 1


@dataclass(frozen=True)
class StratifiedEstimate:
    """Estimates as fractions. The first axis of each holds the value and its 95% bounds.

    Attributes
    ----------
    overall_accuracy : numpy.ndarray of shape (3,)
        The fraction of the area that is mapped correctly.
    area_proportions, users_accuracies, producers_accuracies : numpy.ndarray of shape (3, n_classes)
        Each class's fraction of the area, precision and recall. An undefined value is NaN.
    """

    overall_accuracy: np.ndarray
    area_proportions: np.ndarray
    users_accuracies: np.ndarray
    producers_accuracies: np.ndarray


def compute_stratified_estimate(
    weights: np.ndarray, fractions: np.ndarray, sample_sizes: np.ndarray
) -> StratifiedEstimate:
    """Estimate accuracy and area from a sample that is stratified by mapped class.

    The intervals are the paper's, of 1.96 standard errors. Those have no width for a kind of
    error that the sample happens to lack, so there the rule of three extends them.

    Parameters
    ----------
    weights : numpy.ndarray of shape (n_classes,)
        Wᵢ, the fraction of the area that is mapped as each class. It is 0 for a class that only
        the reference has.
    fractions : numpy.ndarray of shape (n_classes, n_classes)
        nᵢⱼ / nᵢ, the fraction of the sample of mapped class i whose reference class is j.
    sample_sizes : numpy.ndarray of shape (n_classes,)
        nᵢ, which is infinite for a stratum that is labelled completely.

    Returns
    -------
    StratifiedEstimate
        The estimates and their intervals.

    References
    ----------
    - Olofsson, Foody, Herold, Stehman, Woodcock and Wulder (2014). Good practices for estimating
      area and assessing accuracy of land change.
    - Hanley and Lippman-Hand (1983). If nothing goes wrong, is everything all right?
    """
    sizes, is_diagonal = sample_sizes[:, np.newaxis], np.eye(len(weights), dtype=bool)
    variances = np.where(
        sizes >= 2, fractions * (1 - fractions) / np.maximum(sizes - 1, 1), MAX_VARIANCE
    )
    proportions = weights[:, np.newaxis] * fractions
    proportion_variances = weights[:, np.newaxis] ** 2 * variances
    correct, correct_variances = proportions.diagonal(), proportion_variances.diagonal()
    omitted = proportions.sum(axis=0, where=~is_diagonal)
    omitted_variances = proportion_variances.sum(axis=0, where=~is_diagonal)
    areas, users = correct + omitted, np.where(weights > 0, fractions.diagonal(), np.nan)

    # The largest error that could hide in each stratum, and in the strata of the other classes.
    hidden_rates = np.minimum(RULE_OF_THREE / np.maximum(sample_sizes, 1), 1)
    hidden_areas = weights * hidden_rates
    hidden_commission = np.where(users == 1, hidden_areas, 0)
    hidden_correct = np.where(users == 0, hidden_areas, 0)
    hidden_omission = np.where(omitted == 0, np.where(is_diagonal, 0, hidden_areas).max(axis=1), 0)

    with np.errstate(invalid="ignore", divide="ignore"):  # a class may have no area
        producers = correct / areas
        producer_variances = (
            (1 - producers) ** 2 * correct_variances + producers**2 * omitted_variances
        ) / areas**2
        return StratifiedEstimate(
            _compute_interval(
                correct.sum(),
                correct_variances.sum(),
                hidden_commission.max(),
                hidden_correct.max(),
            ),
            _compute_interval(
                areas,
                correct_variances + omitted_variances,
                hidden_commission,
                hidden_omission + hidden_correct,
            ),
            _compute_interval(
                users,
                variances.diagonal(),
                hidden_rates * (users == 1),
                hidden_rates * (users == 0),
            ),
            _compute_interval(
                producers,
                producer_variances,
                producers - correct / (areas + hidden_omission),
                (correct + hidden_correct) / (areas + hidden_correct) - producers,
            ),
        )


def _compute_interval(
    value: np.ndarray, variance: np.ndarray, hidden_below: np.ndarray, hidden_above: np.ndarray
) -> np.ndarray:
    """Stack `value` and its bounds. Each side adds its hidden error as an independent one."""
    margin = Z_95 * np.sqrt(variance)
    lower, upper = value - np.hypot(margin, hidden_below), value + np.hypot(margin, hidden_above)
    return np.clip([value, lower, upper], 0, 1)

"""Checks of a trend, a lead and a growing lead, on mean scores in per cent indexed by rate."""

from typing import Literal

import numpy as np
import pandas as pd

from lcr_tf.report.document import ClaimCheck
from lcr_tf.report.tables import format_percent, format_rates


def check_trend(claim: str, means: pd.Series, direction: Literal[-1, 1]) -> ClaimCheck:
    """Check that a score is strictly monotonic in the rate.

    Parameters
    ----------
    claim : str
        The statement that the report shows.
    means : pandas.Series
        Mean scores in per cent, indexed by at least two ascending rates.
    direction : {-1, 1}
        1 if the score is claimed to increase, and -1 if it is claimed to decrease.

    Returns
    -------
    ClaimCheck
        One outcome per step between rates. All fail unless the change from the first rate to the
        last is in `direction`.
    """
    step_matches = direction * means.diff().iloc[1:] > 0
    total_matches = direction * (means.iloc[-1] - means.iloc[0]) > 0
    evidence = (
        f"From {means.iloc[0]:.1f} at {format_percent(means.index[0])} "
        f"to {means.iloc[-1]:.1f} at {format_percent(means.index[-1])}"
    )
    if not step_matches.all():
        evidence += f"; not in the step to {format_rates(step_matches.index[~step_matches])}"
    return ClaimCheck.from_outcomes(claim, step_matches & total_matches, f"{evidence}.")


def check_lead(claim: str, gains: pd.Series) -> ClaimCheck:
    """Check that one method scores higher than another at every rate.

    Parameters
    ----------
    claim : str
        The statement that the report shows.
    gains : pandas.Series
        Differences of mean scores in percentage points, indexed by rate.

    Returns
    -------
    ClaimCheck
        One outcome per rate. All fail unless the mean of `gains` is positive.
    """
    is_positive = gains > 0
    evidence = (
        f"Ahead at {is_positive.sum()} of {len(gains)} rates. The difference runs from "
        f"{gains.min():+.1f} to {gains.max():+.1f}, and averages {gains.mean():+.1f}."
    )
    return ClaimCheck.from_outcomes(claim, is_positive & (gains.mean() > 0), evidence)


def check_growth(claim: str, gains: pd.Series) -> ClaimCheck:
    """Check that the gain of one method over another increases with the noise rate.

    Parameters
    ----------
    claim : str
        The statement that the report shows.
    gains : pandas.Series
        Differences of mean scores in percentage points, indexed by ascending noise rates.

    Returns
    -------
    ClaimCheck
        One outcome per step between rates. All fail unless both the least-squares slope and the
        last gain are positive.
    """
    slope = np.polyfit(gains.index, gains, 1)[0] / 10  # percentage points per 0.1 of rate
    outcomes = (gains.diff().iloc[1:] > 0) & (slope > 0 and gains.iloc[-1] > 0)
    evidence = (
        f"Its lead goes from {gains.iloc[0]:+.1f} to {gains.iloc[-1]:+.1f}, "
        f"by {slope:+.1f} for each 10% of noise on a fitted line."
    )
    return ClaimCheck.from_outcomes(claim, outcomes, evidence)

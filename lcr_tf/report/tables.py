"""Aggregation of per-run scores by method and rate, and their formatting in per cent."""

from collections.abc import Iterable, Sequence

import pandas as pd


def aggregate_by_rate(results: pd.DataFrame, score: str, statistic: str = "mean") -> pd.DataFrame:
    """Aggregate a score over the runs of each method and rate.

    Parameters
    ----------
    results : pandas.DataFrame
        One row per run, with the columns `method`, `rate` and the one that `score` names.
    score : str
        The name of the score column, which holds fractions.
    statistic : str, default "mean"
        The name of a pandas aggregation.

    Returns
    -------
    pandas.DataFrame of shape (n_rates, n_methods)
        The statistic in per cent. Rates ascend, and methods are in order of first appearance.
    """
    grouped = results.groupby(["rate", "method"])[score].agg(statistic)
    return 100 * grouped.unstack().reindex(columns=results["method"].unique())


def compute_std_by_rate(results: pd.DataFrame, score: str) -> pd.DataFrame:
    """Compute the sample standard deviation of a score over the runs of each method and rate.

    Parameters
    ----------
    results : pandas.DataFrame
        One row per run, with the columns `method`, `rate` and the one that `score` names.
    score : str
        The name of the score column, which holds fractions.

    Returns
    -------
    pandas.DataFrame of shape (n_rates, n_methods)
        Percentage points. For a single run, the value is its standard error from the column
        ``<score>_error``, or NaN if `results` has no such column.
    """
    stds, error_column = aggregate_by_rate(results, score, "std"), f"{score}_error"
    if error_column in results:
        return stds.fillna(aggregate_by_rate(results, error_column))
    return stds


def format_score_table(
    results: pd.DataFrame, score: str, published: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Format a score as "mean ± standard deviation" in per cent.

    Parameters
    ----------
    results : pandas.DataFrame
        One row per run, with the columns `method`, `rate` and the one that `score` names.
    score : str
        The name of the score column, which holds fractions.
    published : pandas.DataFrame, optional
        Published scores with the same columns, appended as rows named "<method>, published".

    Returns
    -------
    pandas.DataFrame
        Strings, with a row per method and a column per rate of `results`. A missing score is "–".
    """
    means, stds = aggregate_by_rate(results, score), compute_std_by_rate(results, score)
    suffixes = stds.map(lambda std: "" if pd.isna(std) else f" ± {std:.1f}")
    cells = means.map(_format_number) + suffixes
    if published is not None:
        # Keep the paper's 2 or 3 decimals, so that the values match its table exactly.
        published_means = aggregate_by_rate(published, score).round(6)
        digits = 2 if published_means.equals(published_means.round(2)) else 3
        published_cells = published_means.reindex(means.index).map(_format_number, digits=digits)
        cells = cells.join(published_cells.add_suffix(", published"))
    return cells.T.rename_axis(index=None)


def describe_seeds(seeds: Sequence[int], single_run_note: str = "so there is no spread") -> str:
    """Describe the seeds of a result and the meaning of its ±.

    Parameters
    ----------
    seeds : sequence of int
        At least one seed.
    single_run_note : str, default "so there is no spread"
        The clause that ends the description if there is only one seed.

    Returns
    -------
    str
        A sentence without its full stop.
    """
    if len(seeds) == 1:
        return f"One run, with seed {seeds[0]}, {single_run_note}"
    is_consecutive = list(seeds) == list(range(seeds[0], seeds[-1] + 1))
    seed_list = f"{seeds[0]} to {seeds[-1]}" if is_consecutive else ", ".join(map(str, seeds))
    return f"Mean ± standard deviation of {len(seeds)} runs, with seeds {seed_list}"


def format_percent(rate: float) -> str:
    """Format a fraction as a percentage with no trailing zeros: 0.125 gives "12.5%"."""
    return f"{100 * rate:g}%"


def format_rates(rates: Iterable[float]) -> str:
    """Format fractions as a comma-separated list of percentages."""
    return ", ".join(map(format_percent, rates))


def _format_number(value: float, digits: int = 1) -> str:
    return "–" if pd.isna(value) else f"{value:.{digits}f}"

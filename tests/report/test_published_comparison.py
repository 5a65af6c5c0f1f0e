import pandas as pd
import pytest

from lcr_tf.report.published_comparison import check_agreement, compare_with_published


@pytest.fixture(scope="module")
def comparison():
    """Scores of 0.6 ± 0.1 at four rates, of which three have a published score."""
    runs = [("a", rate, oa) for rate in (1, 2, 3, 4) for oa in (0.5, 0.6, 0.7)]
    results = pd.DataFrame(runs, columns=["method", "rate", "oa"])
    published = pd.DataFrame({"method": "a", "rate": [1, 2, 3], "oa": [0.79, 0.81, 0.39]})
    return compare_with_published(results, published, "oa")


def test_compare_with_published_difference_within_two_stds_is_close(comparison):
    assert comparison["verdict"].tolist() == ["close", "lower", "higher"]
    assert comparison["spread"].tolist() == pytest.approx([0.1] * 3)


@pytest.mark.parametrize(("row_count", "expected"), [(1, "yes"), (3, "partly")])
def test_check_agreement_holds_only_if_all_rows_are_close(comparison, row_count, expected):
    assert check_agreement(comparison[:row_count], matches_paper_setting=True).holds == expected

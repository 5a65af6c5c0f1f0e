import pandas as pd

from lcr_tf.datasets.published_results import get_zhou_table_2
from lcr_tf.report.hyperspectral.learning_curve import check_curve_claims


def test_check_curve_claims_published_table_supports_90_percent_claim_only_partly():
    checks = check_curve_claims(get_zhou_table_2(), pd.DataFrame(), is_ksc=True)
    assert [check.holds for check in checks] == ["yes", "yes", "yes", "partly"]
    assert checks[-1].evidence == "Its lowest is 89.43, at 10%."

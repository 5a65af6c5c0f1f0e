import pandas as pd

from lcr_tf.datasets.published_results import get_hua_table_1
from lcr_tf.report.tables import format_score_table


def test_format_score_table_with_published_shows_percent_std_and_published_rows():
    results = pd.DataFrame({"method": "plain", "rate": [0.1, 0.1, 0.25], "f1": [0.5, 0.7, 0.4]})
    table = format_score_table(results, "f1", get_hua_table_1())
    assert table.loc["plain"].tolist() == ["60.0 ± 14.1", "40.0"]
    assert table.loc["plain, published"].tolist() == ["68.41", "–"]

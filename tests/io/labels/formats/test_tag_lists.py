import pandas as pd
import pytest

from lcr_tf.io import read_labels
from lcr_tf.io.labels.formats.tag_lists import join_tags


@pytest.mark.parametrize(
    ("tag_fields", "expected_labels"),
    [
        (["Beaches, dunes, sands;Sea", "Sea"], ["Beaches, dunes, sands", "Sea"]),
        (["['Beaches, dunes', 'Sea']", "['Beaches']"], ["Beaches", "Beaches, dunes", "Sea"]),
        (["sand, sea;trees", "sea"], ["sand", "sea", "trees"]),
        (["sand, sea", "trees"], ["sand", "sea", "trees"]),
        ([join_tags(['a;"b"', "farmer's"]), "farmer's"], ['a;"b"', "farmer's"]),
        (["sea", "ｓｅａ"], ["sea"]),
        (["NA;sea", "NA"], ["NA", "sea"]),
        (["caf\u00e9", "CAFE\u0301"], ["caf\u00e9"]),
    ],
)
def test_tag_list_delimiters_and_spellings_give_expected_labels(
    tmp_path, tag_fields, expected_labels
):
    path = tmp_path / "labels.csv"
    pd.DataFrame({"image": ["x", "y"], "tags": tag_fields}).to_csv(path, index=False)
    assert list(read_labels(path)) == expected_labels

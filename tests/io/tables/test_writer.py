import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from lcr_tf.io import read_labels
from lcr_tf.io.tables.reader import read_written_table
from lcr_tf.io.tables.writer import write_table


@given(st.text("=+-@'\",a", min_size=1, max_size=5))
def test_write_table_formula_like_text_is_escaped_and_round_trips(tmp_path_factory, name):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    write_table(pd.DataFrame({"image": [name, "b"], "x": 1, "y": 0}), path)
    assert pd.read_csv(path)["image"][0][0] not in "=+-@"
    assert read_labels(path).index[0] == name
    assert read_written_table(path, ["image"])["image"][0] == name


def test_write_table_append_adds_rows_without_header(tmp_path):
    path = tmp_path / "table.csv"
    write_table(pd.DataFrame({"name": ["007"], "score": [-1]}), path)
    write_table(pd.DataFrame({"name": ["NA"], "score": [2]}), path, append=True)
    table = read_written_table(path, ["name"])
    assert table.to_dict("list") == {"name": ["007", "NA"], "score": [-1, 2]}

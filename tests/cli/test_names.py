"""Names with HTML, spreadsheet or Matplotlib syntax are written as plain text by the commands."""

import csv
import shutil

import numpy as np
import pandas as pd
import pytest

from lcr_tf.io import read_labels

SPECIAL_NAMES = [
    "=1+1",
    "@SUM(A1)",
    "<script>alert(1);</script>",
    r"$\frac$",
    "_x",
    '-1,"a"',
    "007",
]


def assert_outputs_escaped(output_directory):
    csv_paths = list(output_directory.rglob("*.csv"))
    html_paths = list(output_directory.rglob("*.html"))
    assert csv_paths and html_paths
    for csv_path in csv_paths:
        rows = csv.reader(csv_path.read_text("utf-8").splitlines())
        fields = {field for row in rows for field in row}
        text_fields = [field for field in fields if np.isnan(pd.to_numeric(field, errors="coerce"))]
        assert [field for field in text_fields if field.startswith(tuple("=+-@"))] == [], csv_path
    for html_path in html_paths:
        assert "<script>alert" not in html_path.read_text("utf-8"), html_path


@pytest.fixture
def label_table(samples, tmp_path):
    """Write images/ and labels.csv with special names to `tmp_path`, and return the table."""
    table = read_labels(samples["labels"]).iloc[:120, : len(SPECIAL_NAMES)]
    table = table.set_axis(SPECIAL_NAMES, axis=1)
    special_file_names = {
        "generated0000": "=cmd.png",
        "generated0001": "<b>&.png",
        "generated0002": "NA.png",
    }
    (tmp_path / "images").mkdir()
    for name in table.index:
        target_path = tmp_path / "images" / special_file_names.get(name, f"{name}.png")
        shutil.copy(samples["images"] / f"{name}.png", target_path)
    table = table.rename(index=lambda name: special_file_names.get(name, f"{name}.png"))
    table.to_csv(tmp_path / "labels.csv")
    return table


@pytest.mark.slow
def test_aerial_commands_special_names_are_escaped_and_round_trip(
    cli, label_table, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    inputs = ["images", "labels.csv", "--backbone", "tiny"]
    sweep_options = ["--scale", "laptop", "--image-size", 8, "--epochs", 1, "--methods", "plain"]
    assert cli("aerial", "audit", *inputs, "--out", "out/audit")[0] == 0
    assert (
        cli("aerial", "sweep", *inputs, *sweep_options, "--rates", 0.2, "--out", "out/sweep")[0]
        == 0
    )
    assert cli("aerial", "train", *inputs, "--out", "out/m.keras")[0] == 0
    assert cli("aerial", "predict", "out/m.keras", "images", "--out", "out/p.csv")[0] == 0

    assert_outputs_escaped(tmp_path / "out")
    corrected = read_labels("out/audit/corrected.csv")
    assert (list(corrected), list(corrected.index)) == (SPECIAL_NAMES, list(label_table.index))
    predicted = read_labels("out/p.csv")
    assert set(predicted.index) == set(label_table.index)
    assert set(predicted) == set(SPECIAL_NAMES)


@pytest.mark.slow
def test_hyperspectral_commands_special_class_names_are_escaped_and_round_trip(
    cli, samples, tmp_path
):
    truth = np.load(samples["truth"])
    rows, cols = (axis[::12] for axis in np.nonzero(truth))
    table = pd.DataFrame(
        {"row": rows, "col": cols, "class": np.take(SPECIAL_NAMES, truth[rows, cols] - 1)}
    )
    table.to_csv(tmp_path / "truth.csv", index=False)
    inputs, output_directory = [samples["cube"], tmp_path / "truth.csv"], tmp_path / "out"
    assert cli("hyperspectral", "map", *inputs, "--out", output_directory / "m.tif")[0] == 0
    curve_options = ["--rates", 0.3, "--seeds", 1]
    assert cli("hyperspectral", "curve", *inputs, *curve_options, "--out", output_directory)[0] == 0
    assert_outputs_escaped(output_directory)
    class_names = pd.read_csv(output_directory / "m.classes.csv")["class"].str.removeprefix("'")
    assert sorted(class_names) == sorted(SPECIAL_NAMES[:6])

import json

import numpy as np
import pandas as pd
import pytest

from lcr_tf.runs import read_run

TRUTH = np.repeat([0, 1, 2], [300, 200, 100]).reshape(30, 20)
NAMES = np.array(["Água", "=forest", "urban"])


@pytest.fixture
def run_command(cli, gis, tmp_path, monkeypatch):
    """Write a cube whose classes are separable, and return a function that runs a command."""
    monkeypatch.chdir(tmp_path)
    noise = np.random.default_rng(0).normal(0, 0.01, (*TRUTH.shape, 3))
    gis.write_raster("cube.tif", np.eye(3)[TRUTH] + 1 + noise)

    def run(*arguments):
        exit_code, stdout, stderr = cli("hyperspectral", *arguments, "--json")
        assert exit_code == 0, stderr
        return json.loads(stdout)

    return run


@pytest.mark.parametrize("suffix", ["tif", "hdr", "png", "npy", "mat"])
@pytest.mark.parametrize("classes", [NAMES[TRUTH], TRUTH], ids=["names", "codes from 0"])
def test_map_sample_assess_recovers_true_areas(run_command, suffix, classes):
    rows, cols = np.indices(TRUTH.shape).reshape(2, -1)[:, ::13]
    labels = pd.DataFrame({"row": rows, "col": cols, "class": classes[rows, cols]})
    labels.to_csv("labels.csv", index=False)
    run_command("map", "cube.tif", "labels.csv", "--method", "src", "--out", f"map.{suffix}")

    run_command("sample", f"map.{suffix}", "--count", 60, "--out", "points.csv")
    points = pd.read_csv("points.csv")
    points["class"] = np.strings.upper(classes[points["row"], points["col"]].astype(str))
    points.to_csv("points.csv", index=False, sep=";")
    summary = run_command("assess", f"map.{suffix}", "points.csv", "--out", "out")

    results = read_run("out")[1].set_index("class").loc[classes[[0, 15, 25], 0].astype(str)]
    assert (summary["accuracy"]["oa"], summary["notice"]) == (pytest.approx(1), "")
    assert results["area_proportion"].tolist() == pytest.approx([1 / 2, 1 / 3, 1 / 6])
    hectares = [np.nan] * 3 if suffix in ("npy", "mat") else [27, 18, 9]
    assert results["area_ha"].tolist() == pytest.approx(hectares, nan_ok=True)
    summary = run_command("assess", f"map.{suffix}", "labels.csv", "--out", "out")
    assert "trained on this reference" in summary["notice"]


def test_sample_geojson_points_are_read_back_by_assess(run_command, gis, tmp_path):
    gis.write_raster("map.tif", TRUTH.astype(np.uint8) + 1)
    run_command("sample", "map.tif", "--count", 30, "--out", "points.geojson")
    layer = json.loads((tmp_path / "points.geojson").read_text())
    for fields in (feature["properties"] for feature in layer["features"]):
        fields["class"] = int(TRUTH[fields["row"], fields["col"]]) + 1
    (tmp_path / "points.geojson").write_text(json.dumps(layer))
    accuracy = run_command("assess", "map.tif", "points.geojson", "--out", "out")["accuracy"]
    assert (accuracy["oa"], accuracy["n_reference"]) == (pytest.approx(1), 30)


@pytest.mark.parametrize(
    ("values", "message"),
    [(np.ones((4, 4, 3)), "has 3 bands"), (np.full((4, 4), 0.5), "is not a class map")],
)
def test_sample_raster_that_is_no_class_map_exits_with_2(cli, gis, tmp_path, values, message):
    path = gis.write_raster("map.tif", values)
    exit_code, _, stderr = cli("hyperspectral", "sample", path, "--out", tmp_path / "points.csv")
    assert (exit_code, message in stderr) == (2, True)

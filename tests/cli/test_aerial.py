import json
import shutil

import numpy as np
import pandas as pd
import pytest
import rasterio
from affine import Affine

from lcr_tf import aerial
from lcr_tf.io import read_images, read_labels
from lcr_tf.runs import read_run

TINY_BACKBONE = ["--backbone", "tiny"]


@pytest.fixture
def write_noisy_labels(samples, tmp_path):
    def write_labels(rate):
        table = aerial.corrupt_labels(read_labels(samples["labels"])[:300], rate)
        table.to_csv(tmp_path / "noisy.csv")
        return tmp_path / "noisy.csv"

    return write_labels


@pytest.fixture(scope="module")
def model(samples, tmp_path_factory):
    directory = tmp_path_factory.mktemp("model")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("LCR_TF_CACHE", str(directory))
        aerial.train(samples["images"], samples["labels"], backbone="tiny").save(
            directory / "m.keras"
        )
    return directory / "m.keras"


@pytest.mark.slow
def test_audit_corrected_table_trains_accurate_model(cli, samples, write_noisy_labels, tmp_path):
    images, output_path, model = samples["images"], tmp_path / "audit", tmp_path / "model.keras"
    exit_code, stdout, _ = cli(
        "aerial",
        "audit",
        images,
        write_noisy_labels(0.2),
        "--out",
        output_path,
        *TINY_BACKBONE,
        "--json",
    )
    issues, (record, by_label) = pd.read_csv(output_path / "issues.csv"), read_run(output_path)
    assert exit_code == 0
    assert list(issues) == ["image", "label", "given", "suggested", "p_wrong"]
    assert json.loads(stdout)["changes"] == len(issues) == by_label.eval("removed + added").sum()
    assert record["noise"]["extra"] == pytest.approx(0.2, abs=0.03)

    assert (
        cli(
            "aerial", "train", images, output_path / "corrected.csv", "--out", model, *TINY_BACKBONE
        )[0]
        == 0
    )

    read_labels(samples["labels"])[300:].to_csv(tmp_path / "test.csv")
    scores = json.loads(
        cli("aerial", "evaluate", model, images, tmp_path / "test.csv", "--json")[1]
    )
    assert scores["images"] == 200 and len(scores["labels"]) == 9
    assert min(scores[key] for key in ("example_f1", "micro_f1", "macro_f1", "map")) > 0.8
    assert (
        "is an input"
        in cli("aerial", "audit", images, output_path / "corrected.csv", "--out", output_path)[2]
    )


@pytest.mark.slow
def test_train_and_audit_random_labels_report_no_signal(cli, samples, write_noisy_labels, tmp_path):
    arguments = [samples["images"], write_noisy_labels(0.5), *TINY_BACKBONE, "--out"]
    exit_code, _, stderr = cli("aerial", "train", *arguments, tmp_path / "model.keras")
    assert exit_code == 2 and "say nothing" in stderr and not list(tmp_path.glob("*.keras"))
    exit_code, stdout, _ = cli("aerial", "audit", *arguments, tmp_path / "audit")
    assert exit_code == 0 and "say nothing" in stdout
    assert "say nothing" in (tmp_path / "audit/report.html").read_text("utf-8")
    assert read_labels(tmp_path / "audit/corrected.csv").equals(read_labels(tmp_path / "noisy.csv"))


@pytest.mark.slow
def test_commands_inverted_labels_are_marked_in_output(cli, samples, write_noisy_labels, tmp_path):
    images, model, sparse_options = (
        samples["images"],
        tmp_path / "m.keras",
        [*TINY_BACKBONE, "--sparse-tags"],
    )
    assert (
        "inverted"
        in cli("aerial", "train", images, write_noisy_labels(0.8), "--out", model, *sparse_options)[
            1
        ]
    )
    assert (
        "inverted, by --sparse-tags"
        in cli("aerial", "evaluate", model, images, samples["labels"])[1]
    )
    assert "inverted" in cli("aerial", "predict", model, images, "--out", tmp_path / "p.csv")[1]
    grid = [
        "--methods",
        "robust",
        "--rates",
        "0.2,0.5,0.8",
        "--out",
        tmp_path / "sweep",
        *sparse_options,
    ]
    stdout = cli("aerial", "sweep", images, samples["labels"], *grid)[1]
    results = read_run(tmp_path / "sweep")[1]
    assert results["inverted"].tolist() == [False, False, True] and results["f1"][2] > 0.85
    assert stdout.count("†") == 2 and "At 50%, robust found that the labels say nothing" in stdout


def test_predict_directory_writes_row_per_image_and_backs_up_existing_file(
    cli, samples, model, tmp_path
):
    output_path, ground_truth = tmp_path / "predictions.csv", read_labels(samples["labels"])
    output_path.write_text("mine")
    for _ in range(2):
        assert cli("aerial", "predict", model, samples["images"], "--out", output_path)[0] == 0
    table = pd.read_csv(output_path)
    assert list(table) == ["image", "labels", *ground_truth]
    assert table["image"].tolist() == [f"{name}.png" for name in ground_truth.index]
    assert aerial.example_f1(ground_truth, table[list(ground_truth)]) > 0.97
    assert [file.read_text() for file in tmp_path.glob("*earlier*")] == ["mine"]


def test_predict_scene_map_equals_predictions_of_its_tiles(cli, samples, model, tmp_path):
    tiles = read_images(sorted(samples["images"].iterdir())[:105], 32)
    mosaic = tiles.reshape(3, 35, 32, 32, 3).transpose(4, 0, 2, 1, 3).reshape(3, 96, 1120)
    profile = {
        "crs": "EPSG:32611",
        "transform": Affine(0.5, 0, 4e5, 0, -0.5, 38e5),
        "dtype": "uint8",
    }
    with rasterio.open(tmp_path / "scene.tif", "w", "GTiff", 1120, 96, 3, **profile) as scene:
        scene.write(mosaic)
    command = ["aerial", "predict", model, tmp_path / "scene.tif", "--out"]

    assert cli(*command, tmp_path / "map.tif")[0] == 0

    expected = aerial.predict(model, tiles).iloc[:, 2:]
    with rasterio.open(tmp_path / "map.tif") as result:
        assert result.descriptions == tuple(expected)
        assert result.bounds == (4e5, 38e5 - 48, 4e5 + 560, 38e5)
        np.testing.assert_allclose(result.read().reshape(9, -1).T, expected, atol=1e-4)
    assert "--out map.tif" in cli(*command, tmp_path / "table.csv")[2]
    assert "is an input" in cli(*command, tmp_path / "scene.tif")[2]


def test_predict_corrupt_image_is_named_and_writes_nothing(cli, samples, model, tmp_path):
    images = shutil.copytree(samples["images"], tmp_path / "images")
    (images / "last.jpg").write_text("<html>")
    exit_code, _, stderr = cli("aerial", "predict", model, images, "--out", tmp_path / "p.csv")
    assert exit_code == 2 and "last.jpg" in stderr
    assert [file.name for file in tmp_path.iterdir()] == ["images"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train IMAGES LABELS --out model.h5", "must end in .keras"),
        (
            "train IMAGES LABELS --out m.keras --recipe paper --sparse-tags",
            "--sparse-tags needs --recipe robust",
        ),
        ("predict missing.keras IMAGES --out p.csv", "missing.keras does not exist"),
        ("predict LABELS IMAGES --out p.csv", "not a .keras file"),
        ("predict MODEL IMAGES --out map.tif", "A map takes one GeoTIFF"),
        ("predict MODEL IMAGES --out p.xlsx", "must end in .csv"),
        ("predict MODEL IMAGES --out p.csv --white 0", "--white"),
    ],
)
def test_command_invalid_input_exits_with_2_and_message(
    cli, samples, model, tmp_path, monkeypatch, command, message
):
    monkeypatch.chdir(tmp_path)
    names = {"IMAGES": samples["images"], "LABELS": samples["labels"], "MODEL": model}
    exit_code, _, stderr = cli("aerial", *(names.get(word, word) for word in command.split()))
    assert exit_code == 2 and message in stderr

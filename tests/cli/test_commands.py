import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from lcr_tf.cli.options import parse_bands, parse_rates
from lcr_tf.io.files import compute_sha256
from lcr_tf.runs import read_run

EXPERIMENTS_DIRECTORY = Path(__file__).parents[2] / "experiments"
TINY_OPTIONS = ["--scale", "laptop", "--backbone", "tiny", "--epochs", "1", "--image-size", "16"]


def list_imported_modules(*arguments):
    """Run Python with `arguments` in a new process, and return the names that it imports."""
    process = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True)
    assert process.returncode == 0, process.stderr.decode()[-2000:]
    return {line.rpartition("|")[2].strip() for line in process.stderr.decode().splitlines()}


@pytest.mark.parametrize(
    "program",
    [
        ["-m", "lcr_tf"],
        *(
            [EXPERIMENTS_DIRECTORY / f"{name}.py"]
            for name in ("ucm_noise_sweep", "ksc_label_curve", "lcr_ablation")
        ),
    ],
)
def test_help_option_does_not_import_numpy(program):
    assert {"typer", "numpy"} & list_imported_modules(*program, "--help") == {"typer"}


@pytest.mark.slow
def test_curve_command_does_not_import_tensorflow(samples, tmp_path):
    command = ["hyperspectral", "curve", samples["cube"], samples["truth"], "--out", tmp_path]
    modules = list_imported_modules("-m", "lcr_tf", *command, "--rates", "0.05", "--seeds", "1")
    assert {"spams", "tensorflow"} & modules == {"spams"}


@pytest.mark.slow
def test_demo_offline_runs_both_experiments_and_reports_generated_data(cli, tmp_path):
    exit_code, stdout, _ = cli("demo", "--out", tmp_path)
    html = (tmp_path / "report.html").read_text("utf-8")
    assert exit_code == 0
    assert "This data is generated" in stdout and "This data is generated" in html
    assert html.count('src="data:image/png') == html.count("<img") == 5
    assert "published" not in html
    assert read_run(tmp_path / "aerial")[1]["f1"].max() > 0.8
    assert read_run(tmp_path / "hyperspectral")[1]["oa"].max() > 0.8


def test_curve_with_json_option_prints_results_records_inputs_and_resumes(cli, samples, tmp_path):
    command = ["hyperspectral", "curve", samples["cube"], samples["truth"], "--out", tmp_path]
    command += ["--methods", "SRC", "--rates", "5%,0.1", "--drop-bands", "1-3", "--json"]
    exit_code, stdout, _ = cli(*command, "--seeds", 1, "--split", "blocked")
    record, results = read_run(tmp_path)
    assert exit_code == 0
    assert [row["oa"] for row in json.loads(stdout)["results"]] == pytest.approx(
        list(results["oa"])
    )
    assert record["sha256"][str(samples["cube"])] == compute_sha256(samples["cube"])
    assert pd.read_csv(tmp_path / "bounds.csv")["bands"].eq(37).all()
    assert "2 of 4 cells are already" in cli(*command, "--seeds", 2, "--split", "blocked")[2]


@pytest.mark.slow
def test_sweep_custom_labels_require_and_use_word_vectors(cli, samples, tmp_path):
    table = pd.read_csv(samples["labels"])[["image", "trees", "water"]][:60]
    table.set_axis(["image", "=forest", "<b>lake"], axis=1).to_csv(tmp_path / "l.csv", index=False)
    (tmp_path / "words.txt").write_text("forest 1 0\npond 1 2\n")
    command = ["aerial", "sweep", samples["images"], tmp_path / "l.csv", "--out", tmp_path / "out"]
    command += [*TINY_OPTIONS, "--methods", "lcr-dot", "--rates", "0.2", "--noise", "missing"]
    assert "--vectors" in cli(*command)[2]

    exit_code, stdout, _ = cli(
        *command, "--vectors", tmp_path / "words.txt", "--word", "<b>lake=pond"
    )

    assert exit_code == 0
    assert "each true training tag is removed" in stdout
    assert set(pd.read_csv(tmp_path / "out/examples.csv")["label"]) == {"'=forest", "<b>lake"}
    assert set(read_run(tmp_path / "out")[0]["sha256"]) == {"images", "labels", "vectors"}


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("hyperspectral curve missing.mat {truth}", "missing.mat does not exist"),
        ("hyperspectral curve {cube} {cube}", "is shaped (48, 48, 40)"),
        ("hyperspectral curve {cube} {truth} --rates 5", "fractions"),
        ("hyperspectral curve {cube} {truth} --rates some", "--rates takes"),
        ("hyperspectral curve {cube} {truth} --methods boosting", "src, hsvm, svm"),
        ("hyperspectral curve {cube} {truth} --drop-bands 9-3", "--drop-bands takes"),
        ("aerial sweep {images} {labels} --rates 30", "fractions"),
        ("aerial sweep {images} {labels} --scale laptop --methods lcr", "plain, lcr-dot"),
        ("aerial sweep {images} {truth}", "truth.npy"),
        ("aerial sweep {labels} {labels}", "labels.csv is not a"),
        ("aerial sweep {images} {labels} --scale laptop --epochs 0", "at least 1"),
    ],
)
def test_command_invalid_input_exits_with_2_and_one_message(
    cli, samples, tmp_path, command, expected_message
):
    arguments = [template.format(**samples) for template in command.split()]
    exit_code, stdout, stderr = cli(*arguments, "--out", tmp_path / "out")
    assert (exit_code, stdout, len(stderr.splitlines())) == (2, "", 1)
    assert expected_message in stderr
    assert not (tmp_path / "out").exists()


def test_data_fetch_makes_dataset_available_and_rejects_unknown_name(cli):
    def list_available_datasets():
        return [row["name"] for row in json.loads(cli("data", "list", "--json")[1]) if row["paths"]]

    assert list_available_datasets() == []
    assert Path(json.loads(cli("data", "fetch", "samples", "--json")[1])["cube"]).is_file()
    assert list_available_datasets() == ["samples"]
    assert "ksc, ksc-10" in cli("data", "fetch", "kennedy")[2]


def test_parse_bands_range_includes_both_ends():
    assert parse_bands("7, 2-4", "--bands") == [7, 2, 3, 4]


def test_parse_rates_percentage_becomes_fraction():
    assert parse_rates("0, 12%") == [0, 0.12]

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from lcr_tf.errors import InputError
from lcr_tf.runs import RunDirectory, read_run


def commit_run(directory, cells, name="results.csv", inputs=()):
    run_directory = RunDirectory(directory, inputs)
    with run_directory.commit_outputs({"cells": list(cells)}) as staging_directory:
        (staging_directory / name).write_text(f"method,cell\n007,{cells}\n")


def test_read_run_returns_record_and_text_columns(tmp_path):
    commit_run(tmp_path, "1e5")
    record, results = read_run(tmp_path)
    assert (record["format_version"], record["files"]) == (1, ["results.csv"])
    assert {"spams-bin", "tensorflow", "python"} <= set(record["versions"])
    assert results.to_numpy().tolist() == [["007", "1e5"]]


def test_commit_superset_of_cells_replaces_previous_run(tmp_path):
    commit_run(tmp_path, "ab", "figure.png")
    commit_run(tmp_path, "abc")
    assert sorted(file.name for file in tmp_path.glob("[!.]*")) == ["results.csv", "run.json"]


def test_commit_other_cells_backs_up_previous_run(tmp_path, caplog):
    for cells in ("ab", "cd", "ef"):
        commit_run(tmp_path, cells)
    directories = [tmp_path / "earlier/1", tmp_path / "earlier/2", tmp_path]
    assert [read_run(path)[1].loc[0, "cell"] for path in directories] == ["ab", "cd", "ef"]
    assert "Earlier results were kept" in caplog.text


def test_commit_edited_result_is_backed_up(tmp_path):
    commit_run(tmp_path, "ab")
    (tmp_path / "results.csv").write_text("corrected by hand")
    commit_run(tmp_path, "ab")
    assert (tmp_path / "earlier/1/results.csv").read_text() == "corrected by hand"


def test_commit_concurrent_runs_are_all_kept(tmp_path):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(partial(commit_run, tmp_path), "abcdef"))
    runs = map(read_run, [tmp_path, *tmp_path.glob("earlier/*")])
    pairs = sorted((*record["cells"], *results["cell"]) for record, results in runs)
    assert pairs == [(cell, cell) for cell in "abcdef"]


@pytest.mark.parametrize("name", ["results.csv", "run.json"])
def test_commit_unrelated_file_is_backed_up(tmp_path, name):
    (tmp_path / name).write_text("mine")
    commit_run(tmp_path, "ab")
    assert (tmp_path / "earlier/1" / name).read_text() == "mine"


def test_commit_output_is_an_input_raises(tmp_path):
    (tmp_path / "results.csv").write_text("labels")
    with pytest.raises(InputError, match="is an input"):
        commit_run(tmp_path, "ab", inputs=[tmp_path / "results.csv"])
    assert (tmp_path / "results.csv").read_text() == "labels"


def test_commit_write_error_keeps_previous_run(tmp_path):
    commit_run(tmp_path, "ab")
    with pytest.raises(OSError), RunDirectory(tmp_path).commit_outputs({}) as staging_directory:
        (staging_directory / "results.csv").write_text("half")
        raise OSError("No space left on device")
    assert read_run(tmp_path)[1].loc[0, "cell"] == "ab"


def test_run_directory_newer_format_raises(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="newer lcr-tf"):
        RunDirectory(tmp_path)

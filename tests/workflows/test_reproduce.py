"""`run_reproduction` on generated data that is laid out as UCM and KSC are."""

import logging
import shutil
from functools import partial

import pandas as pd
import pytest

from lcr_tf.aerial import SCALES, Scale
from lcr_tf.errors import DataNotFoundError
from lcr_tf.runs import read_run
from lcr_tf.workflows import reproduce
from lcr_tf.workflows.reproduce import run_reproduction


@pytest.fixture(autouse=True)
def reduced_experiments(monkeypatch, generated_data_directory):
    """Reduce both papers' grids, and the network, to a few seconds of work."""
    monkeypatch.setitem(SCALES, "laptop", Scale("tiny", image_size=16, epochs=1, patience=3))
    sweep_settings = partial(reproduce.SweepSettings, rates=[0.6], methods=["plain", "lcr-dot"])
    monkeypatch.setattr(reproduce, "SweepSettings", sweep_settings)
    run_curve = partial(reproduce.run_ksc_curve, rates=[0.05, 0.1], seeds=2, methods=["src"])
    monkeypatch.setattr(reproduce, "run_ksc_curve", run_curve)


@pytest.mark.slow
def test_reproduction_both_papers_writes_all_outputs_and_rerun_reuses_them(tmp_path, caplog):
    caplog.set_level(logging.INFO, "lcr_tf")
    output_directory = tmp_path / "out"
    first_run = run_reproduction(output_directory, "laptop")

    assert caplog.messages[0].startswith("Expected time")
    tables = [f"{paper}_table_{number}" for paper in ("hua", "zhou") for number in (1, 2)]
    expected_files = {f"{table}.{kind}" for table in tables for kind in ("csv", "tex")}
    expected_files |= {"zhou_figure_1.png", *(f"hua_figure_{number}.png" for number in (1, 2, 3))}
    record, results = read_run(output_directory)
    assert expected_files < set(record["files"])
    html = first_run.report.read_text("utf-8")
    assert html.count("<img") == html.count('src="data:image/png') == 7
    assert "Missing: the whole KSC scene" in html and "neither confirms nor refutes" in html

    table_1 = pd.read_csv(output_directory / "hua_table_1.csv").set_index("method")
    assert table_1["published"].to_dict() == {"plain": 0.2269, "lcr-dot": 0.3076}
    measured = results.query("run == 'ucm-laptop'")
    assert table_1["f1"].tolist() == pytest.approx(measured["f1"].tolist(), abs=1e-6)
    assert table_1["spread"].gt(0).all() and table_1["scale"].eq("laptop").all()
    classes = pd.read_csv(output_directory / "zhou_table_1.csv")
    assert classes["published"].sum() == 5211
    assert classes.query("pixels == 0")["class"].tolist() == [9, 10, 12]

    second_run = run_reproduction(output_directory, "laptop")
    pd.testing.assert_frame_equal(second_run.results, first_run.results)  # including `seconds`
    assert not list(output_directory.rglob("earlier"))


@pytest.mark.slow
def test_reproduction_missing_dataset_is_skipped_and_reported(generated_data_directory, tmp_path):
    shutil.rmtree(generated_data_directory / "ucm")
    run = run_reproduction(tmp_path / "out", "laptop")
    assert "Missing: the whole KSC scene; Hua et al." in run.warning_text
    assert "LandUse_Multilabeled.txt" in run.sections[-1].description[-1]
    assert {file.stem[:4] for file in run.report.parent.glob("*.tex")} == {"zhou"}

    shutil.rmtree(generated_data_directory / "ksc")
    with pytest.raises(DataNotFoundError, match="Neither"):
        run_reproduction(tmp_path / "none", "laptop")
    assert not (tmp_path / "none").exists()

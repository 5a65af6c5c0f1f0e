"""Files stored by earlier releases must still open. Add a directory per format; never rewrite one.

The data in these directories is generated. Figures and reports are omitted to save space.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from lcr_tf.aerial import PaperNetwork, Scale, ScheduledNadam, load_model, predict
from lcr_tf.aerial.experiments.sweep import SweepSettings
from lcr_tf.aerial.tasks.settings import PaperSettings
from lcr_tf.datasets.samples import generate_images
from lcr_tf.io import read_cube, read_labels, read_truth
from lcr_tf.runs import load_outcome, read_run
from lcr_tf.workflows.aerial.inputs import LabelledImageFiles
from lcr_tf.workflows.aerial.sweep import run_sweep
from lcr_tf.workflows.hyperspectral.learning_curve import run_curve
from lcr_tf.workflows.hyperspectral.scene_inputs import SceneInputs

V1 = Path(__file__).parent / "v1"


def test_load_model_v1_lcr_model_restores_outputs_and_optimizer():
    model, stored = load_model(V1 / "model.keras"), np.load(V1 / "model_io.npz")
    np.testing.assert_allclose(model(stored["images"]), stored["probabilities"], atol=1e-5)
    assert model.labels[:2] == ("buildings", "cars")
    assert model.regularizer.correlation.shape == (9, 9)
    assert isinstance(model.optimizer, ScheduledNadam)
    assert int(model.optimizer.iterations) == 2


@pytest.mark.parametrize(("name", "score"), [("curve", "oa"), ("sweep", "f1")])
def test_read_run_v1_directory_matches_stored_outcomes(name, score):
    record, results = read_run(V1 / name)
    assert record["cells"] == results["cell"].tolist()
    stored = [load_outcome(V1 / name, cell).scores[score] for cell in record["cells"]]
    assert stored == pytest.approx(results[score].tolist())


def test_workflows_v1_run_directories_resume_without_computing(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "lcr_tf.runs.grid._run_job", lambda *_: pytest.fail("a stored job ran again")
    )
    monkeypatch.chdir(shutil.copytree(V1, tmp_path / "copy"))
    paper = PaperSettings(scale="laptop", backbone="tiny", image_size=8, epochs=1)
    settings = SweepSettings(methods=["plain", "lcr-dot"], rates=[0.2], paper=paper)
    runs = [
        run_curve(SceneInputs("cube.npy", "truth.npy"), "curve", rates=[0.2], seeds=1),
        run_sweep(LabelledImageFiles.from_paths("images", "labels.csv"), "sweep", settings),
    ]
    for run in runs:
        assert run.results["cell"].tolist() == read_run(V1 / run.report.parent)[0]["cells"]


@pytest.mark.parametrize("recipe", ["robust", "paper"])
def test_load_model_v1_tagger_restores_outputs_and_metadata(recipe):
    model, stored = load_model(V1 / f"{recipe}.keras"), np.load(V1 / "taggers_io.npz")
    probabilities = model(stored["images"])
    np.testing.assert_allclose(probabilities, stored[recipe], atol=1e-3)
    np.testing.assert_array_equal(model.decide(probabilities), stored[f"{recipe}_chosen"])
    assert (model.labels[0], model.card.tile) == ("buildings", 32)
    assert recipe == "paper" or model.card.findings.kind == "flip"


def test_predict_v1_lcr_model_gives_stored_probabilities():
    stored = np.load(V1 / "model_io.npz")
    table = predict(V1 / "model.keras", stored["images"])
    np.testing.assert_allclose(table.iloc[:, 2:], stored["probabilities"], atol=1e-5)


def test_read_run_v1_audit_matches_corrected_table():
    record, by_label = read_run(V1 / "audit")
    corrected = read_labels(V1 / "audit/corrected.csv")
    assert record["noise"]["kind"] == "flip"
    assert by_label.eval("tagged - removed + added").tolist() == corrected.sum().tolist()


def test_read_run_v1_budget_has_stored_counts():
    record, results = read_run(V1 / "budget")
    assert (record["in_hand"], record["needed"]) == (75, 79)
    assert results.groupby("kind").size().to_dict() == {"forecast": 1, "measured": 4}


def test_paper_network_v1_checkpoint_resumes_after_stored_epoch(tmp_path):
    images, labels = generate_images(40)
    network = PaperNetwork(Scale("tiny", image_size=32, epochs=2, patience=1))
    workdir = shutil.copytree(V1 / "stopped-0.4", tmp_path / "stopped")
    # These images are blank, so the first epoch's loss can only come from the file.
    network.fit(0 * images, labels.to_numpy(), (images, labels.to_numpy()), workdir=workdir)
    assert network.history_[0]["loss"] == pytest.approx(0.8250770)
    assert (len(network.history_), int(network.model_.optimizer.iterations)) == (2, 4)


def test_read_run_v1_reproduction_lists_both_runs():
    record, results = read_run(V1 / "reproduce")
    assert record["cells"] == results["cell"].tolist()
    assert set(results["run"]) == set(record["runs"]) == {"ksc-10", "ucm-laptop"}


def test_read_truth_v1_map_matches_recorded_class_counts():
    record = json.loads((V1 / "map/m.run.json").read_text("utf-8"))
    cube = read_cube(V1 / "cube.npy")
    mapped = read_truth(V1 / "map/m.tif", cube)
    assert record["format_version"] == 1
    assert np.bincount(mapped.classes)[1:].tolist() == [row["pixels"] for row in record["classes"]]

import pandas as pd
import pytest

from lcr_tf.aerial.tasks.settings import PaperSettings
from lcr_tf.workflows.aerial.ablation import run_ucm_ablation


@pytest.mark.slow
@pytest.mark.usefixtures("generated_data_directory")
def test_ucm_ablation_one_epoch_differs_for_every_method_but_early_stopping(tmp_path):
    settings = PaperSettings(scale="laptop", backbone="tiny", image_size=16, epochs=1)
    run = run_ucm_ablation(tmp_path / "out", settings, seeds=1)
    history = pd.read_csv(tmp_path / "out/history.csv").set_index("method")
    assert len(run.sections[0].tables[0].cells) == 8
    assert history.loc["early-stopping", "loss"] == history.loc["plain", "loss"]
    assert history["loss"].nunique() == 7

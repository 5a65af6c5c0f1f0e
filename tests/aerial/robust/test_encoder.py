import json
from pathlib import Path

import h5py
import keras
import pytest

from lcr_tf.aerial.robust.encoder import Encoding


@pytest.mark.slow
def test_encoder_dinov2_weights_have_released_layout(tmp_path):
    """The weights are too large for a fixture, so only their names and shapes are compared."""
    encoder = Encoding("dinov2-small", "random", 140, 1, "float32").build_encoder()
    keras.Sequential([keras.Input((140, 140, 3)), encoder]).save_weights(tmp_path / "a.weights.h5")
    layout = {}
    with h5py.File(tmp_path / "a.weights.h5") as file:
        file.visititems(lambda name, item: layout.update({name: list(getattr(item, "shape", ()))}))
    layout_path = Path(__file__).parents[2] / "compatibility/v1/dinov2_layout.json"
    assert {name: shape for name, shape in layout.items() if shape} == json.loads(
        layout_path.read_text()
    )

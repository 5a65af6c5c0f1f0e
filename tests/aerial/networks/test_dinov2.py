from lcr_tf.aerial.networks.dinov2 import PooledDinoV2


def test_pooled_dinov2_config_with_preset_ignores_preset(monkeypatch):
    received = {}
    monkeypatch.setattr(PooledDinoV2, "__init__", lambda self, **kwargs: received.update(kwargs))
    PooledDinoV2.from_config({"image_size": 28, "preset": "other-directory"})
    assert received == {"image_size": 28}

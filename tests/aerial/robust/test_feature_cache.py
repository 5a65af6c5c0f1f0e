import sqlite3

import numpy as np
import pytest

from lcr_tf.aerial.robust.encoder import Encoding, resolve_encoding
from lcr_tf.aerial.robust.feature_cache import FeatureCache, FeatureExtractor
from lcr_tf.io import ImageArray, Preprocessing

IMAGES = np.random.default_rng(0).integers(0, 256, (20, 64, 64, 3), np.uint8)
TINY_ENCODING = resolve_encoding("fast", "tiny")


def encode_images(images, encoding=TINY_ENCODING):
    return FeatureExtractor(encoding).extract_features(ImageArray(images), Preprocessing(64))


def test_extract_features_cached_images_skips_network(monkeypatch):
    original_features = encode_images(IMAGES)
    np.testing.assert_allclose(
        original_features, TINY_ENCODING.build_encoder()(IMAGES.astype("float32")), rtol=2e-3
    )
    monkeypatch.setattr(
        Encoding, "build_encoder", lambda _: pytest.fail("the network was built again")
    )
    np.testing.assert_array_equal(encode_images(IMAGES[::-1]), original_features[::-1])


def test_extract_features_changed_image_or_encoding_recomputes():
    original_features, changed_images = encode_images(IMAGES), IMAGES.copy()
    changed_images[3, :20] = 255
    assert np.flatnonzero(
        (encode_images(changed_images) != original_features).any(axis=1)
    ).tolist() == [3]
    views = [IMAGES, np.rot90(IMAGES, axes=(1, 2)), IMAGES[:, ::-1], IMAGES.swapaxes(1, 2)]
    expected = np.mean([encode_images(view) for view in views], axis=0)
    np.testing.assert_allclose(
        encode_images(IMAGES, resolve_encoding("best", "tiny")), expected, rtol=3e-3
    )


def test_feature_cache_corrupt_entry_or_file_recomputes():
    original_features, path = encode_images(IMAGES), FeatureCache(TINY_ENCODING).path
    database = sqlite3.connect(path)
    (value,) = database.execute("SELECT value FROM features").fetchone()
    database.execute("UPDATE features SET value = ?", [value[:20] + b"xx" + value[22:]])
    database.commit()
    database.close()
    np.testing.assert_array_equal(encode_images(IMAGES), original_features)
    path.write_bytes(b"not a database" * 100)
    np.testing.assert_array_equal(encode_images(IMAGES), original_features)
    assert not path.exists()


def test_feature_cache_unwritable_directory_recomputes_and_warns_once(
    tmp_path, monkeypatch, caplog
):
    original_features = encode_images(IMAGES)
    (tmp_path / "file").touch()
    monkeypatch.setenv("LCR_TF_CACHE", str(tmp_path / "file"))
    np.testing.assert_array_equal(encode_images(IMAGES), original_features)
    assert caplog.text.count("without the feature cache") == 1

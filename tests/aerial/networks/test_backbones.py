import h5py
import keras
import numpy as np
import pytest

from lcr_tf.aerial import LCRModel, build_backbone, load_model
from lcr_tf.errors import DataNotFoundError, InputError
from lcr_tf.io import read_images

IMAGES = np.random.default_rng(0).integers(0, 256, (2, 32, 32, 3), np.uint8)


def write_legacy_weights(path, model):
    """Write the weights in the HDF5 layout of Keras's published ImageNet files."""
    layers = [layer for layer in model.layers if layer.weights]
    with h5py.File(path, "w") as file:
        file.attrs["layer_names"] = [layer.name for layer in layers]
        for layer in layers:
            group = file.create_group(layer.name)
            group.attrs["weight_names"] = [weight.name for weight in layer.weights]
            group.update({weight.name: weight.numpy() for weight in layer.weights})


@pytest.mark.slow
def test_resnet152_legacy_h5_weights_match_keras_application(tmp_path, monkeypatch):
    reference = keras.applications.ResNet152(include_top=False, weights=None)
    for layer in reference.layers:
        if layer.name.endswith("_3_bn"):  # prevents overflow across 50 untrained blocks
            layer.gamma.assign(layer.gamma * 0.1)
    path = tmp_path / "resnet152" / "resnet152_weights_tf_dim_ordering_tf_kernels_notop.h5"
    path.parent.mkdir()
    write_legacy_weights(path, reference)
    monkeypatch.setenv("LCR_TF_DATA", str(tmp_path))

    expected = reference(keras.applications.resnet.preprocess_input(IMAGES.astype("float32")))

    np.testing.assert_allclose(build_backbone("resnet152")(IMAGES), expected, rtol=1e-3, atol=1e-3)


@pytest.mark.slow
def test_resnet18_has_published_parameter_count_and_round_trips(tmp_path):
    model = LCRModel(build_backbone("resnet18", "random"), labels=1000)
    expected = model(IMAGES)
    assert sum(np.prod(weight.shape) for weight in model.trainable_weights) == 11_689_512
    model.save(tmp_path / "model.keras")
    np.testing.assert_allclose(load_model(tmp_path / "model.keras")(IMAGES), expected, atol=1e-6)


@pytest.mark.slow
def test_dinov2_updated_weights_round_trip(tmp_path):
    model = LCRModel(build_backbone("dinov2-small", "random", image_size=30), labels=2)
    model(IMAGES)
    positions = [weight for weight in model.weights if "interpolated" in weight.path]
    assert [weight.trainable for weight in positions] == [False]
    for weight in model.trainable_weights:
        weight.assign_add(np.full(weight.shape, 0.01, "float32"))
    model.save(tmp_path / "model.keras")
    loaded = load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(loaded.backbone(IMAGES), model.backbone(IMAGES), atol=1e-4)


@pytest.mark.hub
def test_resnet18_pretrained_features_separate_ucm_scenes(locate_real_data):
    directory = locate_real_data("ucm", "images")
    scenes = ("harbor", "forest", "runway", "denseresidential")
    paths = [path for scene in scenes for path in sorted((directory / scene).iterdir())[::20]]
    try:
        backbone = build_backbone("resnet18")
    except DataNotFoundError:
        pytest.skip("the Hugging Face Hub could not be reached")
    assert all("moving" in weight.path for weight in backbone.non_trainable_weights)
    features = np.mean(backbone(read_images(paths, 128)), axis=(1, 2))
    similarity = np.corrcoef(features) - 2 * np.eye(len(paths))
    assert np.mean(similarity.argmax(axis=1) // 5 == np.arange(len(paths)) // 5) >= 0.9


def test_backbone_mixed_precision_leaves_head_and_global_policy_float32():
    model = LCRModel(build_backbone("tiny", precision="mixed_bfloat16"), np.eye(2))
    assert model.backbone(IMAGES).dtype == "bfloat16"
    assert model(IMAGES).dtype == "float32"
    assert keras.config.dtype_policy().name == "float32"


def test_build_backbone_html_weights_file_raises_and_names_file(tmp_path):
    (tmp_path / "page.weights.h5").write_text("<html>Not found</html>")
    with pytest.raises(InputError, match=r"page\.weights\.h5.*<html>"):
        build_backbone("tiny", tmp_path / "page.weights.h5")

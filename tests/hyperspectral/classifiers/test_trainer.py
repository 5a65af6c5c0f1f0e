from functools import partial

import numpy as np
import pytest
from sklearn.ensemble import BaggingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lcr_tf.datasets.samples import generate_cube, generate_truth
from lcr_tf.hyperspectral import ContextEnsemble, labelled_pixels
from lcr_tf.hyperspectral.classifiers.trainer import ClassifierTrainer

TRUTH = generate_truth()
CUBE = generate_cube(TRUTH)
TRAIN_INDICES = np.arange(0, np.count_nonzero(TRUTH), 15)


class RecordingEstimator:
    uses_spatial_context = True

    def fit(self, features, classes, context, patches):
        self.features, self.context, self.patches = features, context, patches


class PlainWrapper:
    def __init__(self, inner):
        self.inner = inner


@pytest.fixture(scope="module")
def pixels():
    return labelled_pixels(CUBE, TRUTH)


@pytest.fixture(scope="module")
def trainer(pixels):
    return ClassifierTrainer(ContextEnsemble, pixels)


def compute_margins(trainer):
    return trainer.fit(TRAIN_INDICES, 0).predict_with_margin(trainer.features)[1]


@pytest.mark.parametrize("factory", [lambda: ContextEnsemble(), partial(ContextEnsemble)])
def test_trainer_wrapped_factory_keeps_spatial_context(factory, pixels, trainer, caplog):
    wrapped_trainer = ClassifierTrainer(factory, pixels)
    assert wrapped_trainer.features.shape[1] > pixels.spectra.shape[1]
    np.testing.assert_array_equal(compute_margins(wrapped_trainer), compute_margins(trainer))
    assert not caplog.records


def test_trainer_declaring_estimator_receives_context_and_patches(pixels, trainer):
    recording_trainer = ClassifierTrainer(RecordingEstimator, pixels)
    estimator = recording_trainer.fit(TRAIN_INDICES, 0)
    np.testing.assert_array_equal(estimator.features, trainer.features[TRAIN_INDICES])
    assert estimator.context is recording_trainer.context
    assert estimator.patches.shape == TRAIN_INDICES.shape


@pytest.mark.parametrize(
    "factory",
    [
        lambda: make_pipeline(StandardScaler(), ContextEnsemble()),
        lambda: BaggingClassifier(make_pipeline(ContextEnsemble())),
        lambda: PlainWrapper(ContextEnsemble()),
    ],
)
def test_trainer_nested_spatial_estimator_logs_one_warning(factory, pixels, caplog):
    assert ClassifierTrainer(factory, pixels).context is None
    (message,) = caplog.messages
    assert f"ContextEnsemble is nested in {type(factory()).__name__}" in message


@pytest.mark.parametrize(("random_state", "expected"), [(None, 7), (3, 3)])
def test_trainer_seed_replaces_only_unset_random_state(random_state, expected, pixels):
    trainer = ClassifierTrainer(partial(ContextEnsemble, random_state=random_state), pixels)
    assert trainer.fit(TRAIN_INDICES, 7).random_state == expected


def test_trainer_labels_outside_training_subset_have_no_effect(trainer):
    train_truth = np.zeros_like(TRUTH)
    rows, cols = np.argwhere(TRUTH)[TRAIN_INDICES].T
    train_truth[rows, cols] = TRUTH[rows, cols]
    subset_trainer = ClassifierTrainer(ContextEnsemble, labelled_pixels(CUBE, train_truth))
    _, margins = subset_trainer.fit(slice(None), 0).predict_with_margin(trainer.features)
    np.testing.assert_allclose(margins, compute_margins(trainer), atol=1e-3)

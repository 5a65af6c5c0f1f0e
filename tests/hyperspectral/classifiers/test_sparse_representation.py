import numpy as np
import pytest
from sklearn.linear_model import Lasso
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import parametrize_with_checks

from lcr_tf.datasets.ksc import load_ksc
from lcr_tf.datasets.samples import generate_cube, generate_truth
from lcr_tf.errors import InputError
from lcr_tf.hyperspectral import SparseRepresentationClassifier, labelled_pixels
from lcr_tf.hyperspectral.model_selection.train_test_split import draw_split


@pytest.fixture(scope="module")
def pixels():
    ground_truth = generate_truth()
    return labelled_pixels(generate_cube(ground_truth), ground_truth)


def split_pixels(pixels, rate):
    """Return (spectra, classes) of the training set and of the test set."""
    split = draw_split(pixels.classes, pixels.positions, "random", seed=0)
    return [
        (pixels.spectra[indices], pixels.classes[indices])
        for indices in (split.get_train_indices(rate), split.test_indices)
    ]


@parametrize_with_checks(
    [SparseRepresentationClassifier(), SparseRepresentationClassifier(lam=0.1, shortlist=True)]
)
def test_sparse_classifier_scikit_learn_check_passes(estimator, check):
    check(estimator)


def test_predict_fixed_lambda_matches_scikit_learn_lasso(pixels):
    (train_spectra, train_classes), (test_spectra, _) = split_pixels(pixels, 0.05)
    unit_spectra, residuals = normalize(test_spectra[::6]), []
    # scikit-learn divides the squared error by twice the number of bands.
    alpha = 0.1 / 2 / unit_spectra.shape[1]
    lasso = Lasso(alpha, fit_intercept=False, tol=1e-12, max_iter=1_000_000)
    for label in np.unique(train_classes):
        atoms = normalize(train_spectra[train_classes == label])
        coefficients = lasso.fit(atoms.T, unit_spectra.T).coef_
        residuals.append(np.linalg.norm(unit_spectra - coefficients @ atoms, axis=1))
    expected = np.unique(train_classes)[np.argmin(residuals, axis=0)]
    classifier = SparseRepresentationClassifier(lam=0.1).fit(train_spectra, train_classes)
    np.testing.assert_array_equal(classifier.predict(test_spectra[::6]), expected)


def test_predict_rescaled_spectra_returns_same_classes(pixels):
    train_set, (spectra, _) = split_pixels(pixels, 0.1)
    classifier = SparseRepresentationClassifier(lam=0.1).fit(*train_set)
    rescaled_spectra = spectra * np.random.default_rng(0).uniform(0.01, 100, (len(spectra), 1))
    np.testing.assert_array_equal(classifier.predict(rescaled_spectra), classifier.predict(spectra))


def test_predict_with_shortlist_agrees_with_exact_classes(pixels):
    train_set, (spectra, _) = split_pixels(pixels, 0.3)
    exact_classes, shortlist_classes = (
        SparseRepresentationClassifier(0.1, shortlist).fit(*train_set).predict(spectra)
        for shortlist in (False, True)
    )
    assert np.mean(exact_classes == shortlist_classes) >= 0.995


def test_auto_lambda_large_dictionaries_outperforms_small_lambda(pixels):
    train_set, test_set = split_pixels(pixels, 0.75)
    assert SparseRepresentationClassifier().fit(*train_set).score(*test_set) > 0.9
    assert SparseRepresentationClassifier(lam=1e-4).fit(*train_set).score(*test_set) < 0.7


def test_auto_lambda_low_variance_subspaces_selects_small_lambda():
    # The classes share a large offset, and differ only by their subspaces.
    rng = np.random.default_rng(0)
    spectra = np.vstack([20 + rng.normal(size=(12, 8)) @ rng.normal(size=(8, 40)) for _ in "abcd"])
    assert SparseRepresentationClassifier().fit(spectra, np.repeat(range(4), 12)).lam_ < 0.1


def test_auto_lambda_one_pixel_per_class_uses_default():
    classifier = SparseRepresentationClassifier().fit(np.eye(3), ["a", "b", "c"])
    assert classifier.get_result_columns() == {"lam": 0.1}
    assert classifier.predict([[0, 5, 1]]).tolist() == ["b"]


@pytest.mark.parametrize("lam", [0, -1, 2, "best", None])
def test_fit_invalid_lambda_raises(lam):
    with pytest.raises(InputError, match=f"`lam` must be .* got {lam!r}"):
        SparseRepresentationClassifier(lam).fit(np.eye(2), [0, 1])


def test_sparse_classifier_ksc_tenth_of_labels_exceeds_86_percent(locate_real_data):
    locate_real_data("ksc-10", "table")
    train_set, test_set = split_pixels(labelled_pixels(*load_ksc("ksc-10")), 0.1)
    assert SparseRepresentationClassifier().fit(*train_set).score(*test_set) > 0.86

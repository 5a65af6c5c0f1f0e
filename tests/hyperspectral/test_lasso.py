import numpy as np
import pytest
from sklearn.linear_model import Lasso
from sklearn.preprocessing import normalize

from lcr_tf.datasets.samples import generate_cube, generate_truth
from lcr_tf.hyperspectral import labelled_pixels
from lcr_tf.hyperspectral.lasso import Dictionary


@pytest.mark.parametrize("lam", [0.02, 0.1, 0.5])
@pytest.mark.parametrize("atom_count", [5, 60])
def test_codes_random_atoms_match_scikit_learn_lasso(lam, atom_count):
    rng = np.random.default_rng(0)
    atoms = normalize(rng.normal(size=(atom_count, 20)))
    spectra = normalize(rng.normal(size=(12, 20)))
    # scikit-learn divides the squared error by twice the number of bands.
    lasso = Lasso(lam / 2 / 20, fit_intercept=False, tol=1e-12, max_iter=1_000_000)
    expected = lasso.fit(atoms.T, spectra.T).coef_
    np.testing.assert_allclose(Dictionary(atoms).codes(spectra, lam).toarray(), expected, atol=1e-4)


@pytest.mark.parametrize(("level_count", "band_count"), [(2, 6), (2, 12), (5, 4)])
def test_codes_tied_atoms_satisfy_kkt_condition(level_count, band_count):
    values = np.random.default_rng(0).integers(0, level_count, (300, band_count))
    spectra, atoms = np.split(normalize(values), 2)
    residuals = spectra - Dictionary(atoms).codes(spectra, lam=0.1) @ atoms
    assert np.abs(residuals @ atoms.T).max() == pytest.approx(0.1 / 2, abs=1e-4)


def test_residuals_orthogonal_atoms_equal_half_lambda_per_band():
    residuals = Dictionary(np.eye(2)).residuals(np.array([[0.6, 0.8]]), lam=0.2)
    assert residuals == pytest.approx([np.hypot(0.1, 0.1)], abs=1e-4)


def test_residuals_duplicate_and_zero_atoms_are_unchanged():
    ground_truth = generate_truth()
    spectra = normalize(labelled_pixels(generate_cube(ground_truth), ground_truth).spectra)
    atoms, test_spectra = spectra[:30], spectra[-50:]
    padded_atoms = np.vstack([atoms, atoms, 0 * atoms[:1]])
    np.testing.assert_allclose(
        Dictionary(padded_atoms).residuals(test_spectra, lam=0.1),
        Dictionary(atoms).residuals(test_spectra, lam=0.1),
        atol=1e-4,
    )

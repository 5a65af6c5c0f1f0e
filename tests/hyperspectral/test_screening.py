import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lcr_tf.hyperspectral.lasso import Dictionary, normalize_rows
from lcr_tf.hyperspectral.screening import compute_residual_bounds, least_residual_class


@st.composite
def generate_problem(draw):
    """Draw spectra, four dictionaries and λ. A large offset gives the coherence of real spectra."""
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    band_count, offset = draw(st.sampled_from([2, 10, 200])), draw(st.sampled_from([0, 1, 30]))
    means = offset + rng.normal(size=(4, band_count))
    atoms = [
        normalize_rows(mean + rng.normal(size=(rng.integers(1, 40), band_count))) for mean in means
    ]
    spectra = means[rng.integers(4, size=60)] + rng.normal(size=(60, band_count))
    spectra = normalize_rows(np.vstack([spectra, -spectra[:3], atoms[1][:2], np.zeros(band_count)]))
    return spectra, list(map(Dictionary, atoms)), draw(st.sampled_from([1e-3, 0.1, 1.0, 1.9]))


@given(generate_problem())
def test_residual_bounds_random_problem_contain_lasso_residual(problem):
    spectra, dictionaries, lam = problem
    for dictionary in dictionaries:
        _, lower, upper = compute_residual_bounds(spectra.astype(np.float32), dictionary, lam)
        residuals = dictionary.residuals(spectra, lam, threads=1)
        assert (lower <= residuals).all()
        assert (residuals <= upper).all()


@given(generate_problem())
def test_least_residual_class_random_problem_matches_exhaustive_search(problem):
    spectra, dictionaries, lam = problem
    residuals = [dictionary.residuals(spectra, lam, threads=1) for dictionary in dictionaries]
    class_indices, _ = least_residual_class(spectra, dictionaries, lam)
    np.testing.assert_array_equal(class_indices, np.argmin(residuals, axis=0))

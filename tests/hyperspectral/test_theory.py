import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from lcr_tf.hyperspectral import LabelledPixels, measure_dictionaries, theory


def test_mutual_coherence_equiangular_atoms_equals_welch_bound():
    angles = np.radians([0, 120, 240])
    atoms = 7 * np.column_stack([np.cos(angles), np.sin(angles)])
    assert theory.mutual_coherence(atoms) == pytest.approx(0.5)
    assert theory.welch_bound(3, 2) == pytest.approx(0.5)


@given(st.integers(2, 30), st.integers(1, 10), st.integers(0, 99))
def test_mutual_coherence_random_atoms_is_at_least_welch_bound(atom_count, band_count, seed):
    atoms = np.random.default_rng(seed).normal(size=(atom_count, band_count))
    assert theory.mutual_coherence(atoms) >= theory.welch_bound(atom_count, band_count) - 1e-12


def test_mutual_coherence_multiple_blocks_matches_scipy(monkeypatch):
    monkeypatch.setattr(theory, "MAX_BLOCK_ELEMENTS", 100)
    atoms = np.random.default_rng(0).normal(size=(31, 5))
    assert theory.mutual_coherence(atoms) == pytest.approx(np.abs(1 - pdist(atoms, "cosine")).max())


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        (theory.recovery_limit, [0.2], 3),
        (theory.pursuit_limit, [1 / 3], 1),
        (theory.pursuit_error_bound, [2, 0.1], 0.3),
        (theory.pursuit_step_bound, [3, math.e, 1], 10),
        (theory.pursuit_step_bound, [4, 1, 1], math.nan),
        (theory.coherence_residual_bound, [0.5, 0.1], 0.2),
    ],
)
def test_bound_simple_arguments_returns_closed_form_value(function, arguments, expected):
    assert function(*arguments) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("atom_count", [177, 300, 5000])
def test_residual_bound_more_atoms_than_bands_matches_equation_2_12(atom_count):
    expected = math.sqrt(2 + math.sqrt(176 + 176 * 175 / (atom_count - 176))) * 0.3
    assert theory.residual_bound(atom_count, 176, 0.3) == pytest.approx(expected)


def test_residual_bound_as_many_atoms_as_bands_is_infinite():
    assert theory.residual_bound(176, 176) == math.inf


def test_measure_dictionaries_orthogonal_pixels_have_zero_coherence_and_unit_residual():
    pixels = LabelledPixels(np.eye(8), np.repeat(["a", "b"], 4))
    row = measure_dictionaries(pixels, [0.5]).iloc[0]
    assert row[["atoms", "coherence", "residual", "one_atom_error"]].tolist() == [2, 0, 1, 1]

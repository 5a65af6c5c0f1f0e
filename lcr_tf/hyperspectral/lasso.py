"""The lasso of Zhou et al. (Eq. 2.1, 2.2 and 2.7), solved with SPAMS.

Spectra and atoms are rows of unit length, so the paper's dictionary D is ``atoms.T``.
"""

import numpy as np
import scipy.sparse
import spams

# Memory limit on one block of a matrix of inner products: 64 MB in float64.
MAX_BLOCK_ELEMENTS = 8_000_000


def normalize_rows(spectra: np.ndarray) -> np.ndarray:
    """Scale each row to unit Euclidean norm.

    Parameters
    ----------
    spectra : ndarray of shape (n_pixels, n_bands)
        Rows to scale.

    Returns
    -------
    ndarray of shape (n_pixels, n_bands)
        A scaled copy. A row of zeros is unchanged.
    """
    norms = np.sqrt(np.einsum("ij,ij->i", spectra, spectra))[:, np.newaxis]
    return spectra / np.where(norms > 0, norms, 1)


class Dictionary:
    """Solve the lasso over the training spectra of one class.

    With the atoms as the columns of D, the objective for a spectrum f is::

        min_α ‖f − Dα‖₂² + λ ‖α‖₁

    Parameters
    ----------
    atoms : ndarray of shape (n_atoms, n_bands)
        Training spectra, each of unit length or zero.

    Attributes
    ----------
    atoms : ndarray of shape (n_atoms, n_bands)
        The atoms as given.
    atoms_float32 : ndarray of shape (n_atoms, n_bands)
        The atoms in single precision, for screening.

    References
    ----------
    - Tibshirani (1996), "Regression shrinkage and selection via the lasso".
    - Mairal, Bach, Ponce and Sapiro (2010), "Online learning for matrix factorization and sparse
      coding": the SPAMS solver.
    """

    def __init__(self, atoms: np.ndarray) -> None:
        self.atoms = atoms
        self.atoms_float32 = atoms.astype(np.float32)
        self._solver_matrix = np.asfortranarray(_break_ties(atoms).T, np.float64)

    def codes(self, spectra: np.ndarray, lam: float, threads: int = -1) -> scipy.sparse.csr_matrix:
        """Solve Eq. 2.1, α = argmin ‖f − Dα‖₂² + λ ‖α‖₁, for each spectrum f.

        Parameters
        ----------
        spectra : ndarray of shape (n_pixels, n_bands)
            Spectra of unit length.
        lam : float
            The penalty λ.
        threads : int, default=-1
            Number of SPAMS threads. -1 uses every core.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (n_pixels, n_atoms)
            The coefficients α, one row per spectrum.
        """
        signals = np.asfortranarray(spectra.T, np.float64)  # SPAMS is inaccurate in float32
        # SPAMS minimises ½‖f − Dα‖² + lambda1 ‖α‖₁, so lambda1 = λ / 2.
        return spams.lasso(signals, D=self._solver_matrix, lambda1=lam / 2, numThreads=threads).T

    def residuals(self, spectra: np.ndarray, lam: float, threads: int = -1) -> np.ndarray:
        """Compute Eq. 2.2, R(f) = ‖f − Dα‖₂, for each spectrum f, with α from Eq. 2.1.

        Parameters
        ----------
        spectra : ndarray of shape (n_pixels, n_bands)
            Spectra of unit length.
        lam : float
            The penalty λ.
        threads : int, default=-1
            Number of SPAMS threads. -1 uses every core.

        Returns
        -------
        ndarray of shape (n_pixels,)
            The residual norms.
        """
        residuals = self.codes(spectra, lam, threads) @ self.atoms
        residuals -= spectra
        return np.sqrt(np.einsum("ij,ij->i", residuals, residuals))


def _break_ties(atoms: np.ndarray) -> np.ndarray:
    """Zero the duplicate atoms, and scale the others by distinct factors in [1, 1 + 1e-5).

    SPAMS stops early, without an error, when two atoms correlate equally with a spectrum.
    """
    rounded = np.ascontiguousarray(atoms.round(7))
    _, unique_indices = np.unique(rounded.view(f"V{rounded[0].nbytes}"), return_index=True)
    factors = np.zeros(len(atoms))
    factors[unique_indices] = 1 + 1e-5 * np.random.default_rng(0).random(len(unique_indices))
    return atoms * factors[:, np.newaxis]


def one_atom_error(spectra: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    """Compute σ₁ of Eq. 2.7, the least error of an approximation by one atom.

    For a spectrum f and atoms d, the objective is::

        σ₁(f) = min_{d, c} ‖f − c d‖₂ = √(1 − max_d ⟨f, d⟩²)

    Parameters
    ----------
    spectra : ndarray of shape (n_pixels, n_bands)
        Spectra of unit length.
    atoms : ndarray of shape (n_atoms, n_bands)
        Atoms of unit length.

    Returns
    -------
    ndarray of shape (n_pixels,)
        σ₁ of each spectrum, in [0, 1].
    """
    blocks = np.array_split(spectra, 1 + len(spectra) * len(atoms) // MAX_BLOCK_ELEMENTS)
    cosines = np.concatenate([np.abs(block @ atoms.T).max(axis=1) for block in blocks])
    return np.sqrt(np.maximum(1 - cosines**2, 0))

"""The bounds of Zhou et al., Eq. 2.3 to 2.13.

M is the number of atoms, N the number of bands, and m the number of non-zero coefficients. μ is
the mutual coherence, and σₘ is the least error of an approximation by m atoms.

References
----------
- Zhou, Zhang and Zhang (2015), "Relationship between the number of labeled samples and
  classification accuracy based on sparse representation".
- Tropp (2004), "Greed is good: algorithmic results for sparse approximation".
- Gribonval and Vandergheynst (2006), "On the exponential convergence of matching pursuits in
  quasi-incoherent dictionaries".
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from lcr_tf.hyperspectral.lasso import MAX_BLOCK_ELEMENTS, normalize_rows


def mutual_coherence(atoms: ArrayLike) -> float:
    """Compute the mutual coherence μ of a dictionary (Eq. 2.3).

    Parameters
    ----------
    atoms : array-like of shape (n_atoms, n_bands)
        One atom per row, of any length.

    Returns
    -------
    float
        The largest absolute cosine between two rows, in [0, 1]. It is 0 for a single atom.

    References
    ----------
    - Tropp (2004), "Greed is good: algorithmic results for sparse approximation".

    Examples
    --------
    >>> from lcr_tf.hyperspectral import mutual_coherence
    >>> round(mutual_coherence([[1, 0], [3, 4]]), 3)
    0.6
    """
    unit_atoms = normalize_rows(np.asarray(atoms, float))
    block_size, coherence = max(1, MAX_BLOCK_ELEMENTS // len(unit_atoms)), 0.0
    for start in range(0, len(unit_atoms), block_size):
        cosines = unit_atoms[start : start + block_size] @ unit_atoms[start:].T
        coherence = max(coherence, float(np.abs(np.triu(cosines, 1)).max()))
    return min(coherence, 1.0)


def welch_bound(atoms: int, bands: int) -> float:
    """Compute the lower bound on the mutual coherence of M atoms in N bands (Eq. 2.4).

    Parameters
    ----------
    atoms : int
        M, the number of atoms.
    bands : int
        N, the number of bands.

    Returns
    -------
    float
        √((M − N) / (N (M − 1))), or 0 if M ≤ N.

    References
    ----------
    - Welch (1974), "Lower bounds on the maximum cross correlation of signals".

    Examples
    --------
    >>> from lcr_tf.hyperspectral import welch_bound
    >>> welch_bound(3, 2)
    0.5
    """
    if atoms <= bands:
        return 0.0
    return math.sqrt((atoms - bands) / (bands * (atoms - 1)))


def recovery_limit(coherence: float) -> float:
    """Compute the sparsity limit for exact recovery (Eq. 2.5).

    Parameters
    ----------
    coherence : float
        The mutual coherence μ.

    Returns
    -------
    float
        ½ (1 + 1/μ), or infinity if μ = 0. Basis pursuit and orthogonal matching pursuit recover
        every representation whose m is below it.
    """
    return (1 + 1 / coherence) / 2 if coherence else math.inf


def pursuit_limit(coherence: float) -> float:
    """Compute the sparsity limit below which Eq. 2.8 holds (Eq. 2.6).

    Parameters
    ----------
    coherence : float
        The mutual coherence μ.

    Returns
    -------
    float
        ¼ (1 + 1/μ), or infinity if μ = 0. It exceeds m = 1 only if μ < ⅓.
    """
    return recovery_limit(coherence) / 2


def pursuit_error_bound(terms: float, best_error: float) -> float:
    """Compute the upper bound on the error of matching pursuit (Eq. 2.8).

    Parameters
    ----------
    terms : float
        m, the number of non-zero coefficients.
    best_error : float
        σₘ, the least error of an approximation by m atoms.

    Returns
    -------
    float
        √(1 + 4m) σₘ.
    """
    return math.sqrt(1 + 4 * terms) * best_error


def pursuit_step_bound(terms: int, one_term_error: float, best_error: float) -> float:
    """Compute the upper bound on the steps of matching pursuit to reach Eq. 2.8 (Eq. 2.9).

    Parameters
    ----------
    terms : int
        m, the number of non-zero coefficients.
    one_term_error : float
        σ₁, the least error of an approximation by one atom.
    best_error : float
        σₘ, the least error of an approximation by m atoms.

    Returns
    -------
    float
        2 + m · 4/3 · ln(3σ₁² / (m σₘ²)). It is infinite if σₘ = 0, and NaN if the logarithm is
        not positive.
    """
    if not best_error:
        return math.inf
    ratio = 3 * one_term_error**2 / (terms * best_error**2)
    return 2 + terms * 4 / 3 * math.log(ratio) if ratio > 1 else math.nan


def coherence_residual_bound(coherence: float, best_error: float = 1.0) -> float:
    """Evaluate Eq. 2.8 at the sparsity limit of Eq. 2.6 (Eq. 2.10).

    Parameters
    ----------
    coherence : float
        The mutual coherence μ.
    best_error : float, default=1.0
        σₘ. The paper omits this factor from Eq. 2.10, and has it in Eq. 2.11.

    Returns
    -------
    float
        √(2 + 1/μ) σₘ, or infinity if μ = 0.
    """
    return pursuit_error_bound(pursuit_limit(coherence), best_error) if coherence else math.inf


def residual_bound(atoms: int, bands: int, best_error: float = 1.0) -> float:
    """Compute the residual bound for M atoms in N bands (Eq. 2.11 and 2.12).

    This is Eq. 2.10 with the Welch bound as the coherence. Eq. 2.13 multiplies it by an unknown
    factor of at most 1.

    Parameters
    ----------
    atoms : int
        M, the number of atoms.
    bands : int
        N, the number of bands.
    best_error : float, default=1.0
        σₘ, the least error of an approximation by m atoms.

    Returns
    -------
    float
        √(2 + √(N (M − 1) / (M − N))) σₘ, or infinity if M ≤ N.

    References
    ----------
    - Zhou, Zhang and Zhang (2015), "Relationship between the number of labeled samples and
      classification accuracy based on sparse representation".

    Examples
    --------
    >>> from lcr_tf.hyperspectral import residual_bound
    >>> residual_bound(3, 2), residual_bound(176, 176)
    (2.0, inf)
    """
    return coherence_residual_bound(welch_bound(atoms, bands), best_error)

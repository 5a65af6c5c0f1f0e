"""Kernel ridge regression, with closed-form leave-one-group-out predictions."""

import numpy as np
from scipy.linalg import cholesky, get_lapack_funcs

# The kernel is below 1e-24 at this distance. Clipping avoids overflow, and slow arithmetic on
# subnormal numbers.
MAX_DISTANCE = 60


def compute_matern_kernel(row_points: np.ndarray, column_points: np.ndarray) -> np.ndarray:
    """Compute the Matérn 3/2 kernel, (1 + d) exp(−d) at Euclidean distance d.

    Parameters
    ----------
    row_points : ndarray of shape (n_rows, n_features)
        Points, already divided by the length scale.
    column_points : ndarray of shape (n_columns, n_features)
        Points in the same units.

    Returns
    -------
    ndarray of shape (n_rows, n_columns)
        The kernel matrix.

    References
    ----------
    - Rasmussen and Williams (2006), "Gaussian Processes for Machine Learning", section 4.2.
    """
    row_squares = np.einsum("ij,ij->i", row_points, row_points)
    column_squares = np.einsum("ij,ij->i", column_points, column_points)
    # With two extra columns, one matrix product gives ‖x‖² − 2 x·z + ‖z‖².
    distances = (
        np.column_stack([-2 * row_points, row_squares, np.ones_like(row_squares)])
        @ np.column_stack([column_points, np.ones_like(column_squares), column_squares]).T
    )
    np.sqrt(distances.clip(0, MAX_DISTANCE**2, out=distances), out=distances)
    exponentials = np.exp(distances)
    distances += 1
    return np.divide(distances, exponentials, out=distances)


def solve_ridge(
    kernel: np.ndarray, targets: np.ndarray, ridge: float, groups: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Fit kernel ridge regression, and predict each group of rows from the other rows.

    With A = (K + ridge · I)⁻¹, the coefficients are α = A y. The prediction for a held-out group
    g is y_g − (A_gg)⁻¹ α_g, so no group needs a fit of its own.

    Parameters
    ----------
    kernel : ndarray of shape (n_rows, n_rows)
        The kernel matrix K. It is not modified.
    targets : ndarray of shape (n_rows, n_outputs)
        The targets y.
    ridge : float
        The positive penalty that is added to the diagonal of K.
    groups : list of ndarray
        The indices of the rows that are held out together. Any other row is held out alone.

    Returns
    -------
    coefficients : ndarray of shape (n_rows, n_outputs)
        The dual coefficients α.
    held_out_predictions : ndarray of shape (n_rows, n_outputs)
        The prediction for each row from a fit without its group.

    References
    ----------
    - An, Liu and Venkatesh (2007), "Fast cross-validation algorithms for least squares support
      vector machine and kernel ridge regression".
    """
    system = np.array(kernel.T, order="F")
    system.flat[:: len(system) + 1] += ridge
    factor = cholesky(system, lower=True, overwrite_a=True, check_finite=False)
    invert_triangular = get_lapack_funcs("trtri", [factor])
    inverse_factor, _ = invert_triangular(factor, lower=True, overwrite_c=True)  # A = L⁻ᵀ L⁻¹
    coefficients = inverse_factor.T @ (inverse_factor @ targets)
    inverse_diagonal = np.einsum("ij,ij->j", inverse_factor, inverse_factor)
    residuals = coefficients / inverse_diagonal[:, np.newaxis]
    for row_indices in groups:
        columns = inverse_factor[row_indices.min() :, row_indices].astype(float)
        residuals[row_indices] = np.linalg.solve(columns.T @ columns, coefficients[row_indices])
    return coefficients, targets - residuals

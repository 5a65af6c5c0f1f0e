import numpy as np
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from lcr_tf.hyperspectral.classifiers.kernel_ridge import compute_matern_kernel, solve_ridge

POINTS = np.random.default_rng(0).normal(size=(30, 4))


def test_compute_matern_kernel_random_points_matches_scikit_learn():
    expected = Matern(3**0.5, nu=1.5)(POINTS)
    np.testing.assert_allclose(compute_matern_kernel(POINTS, POINTS), expected, atol=1e-12)


def test_solve_ridge_held_out_groups_matches_scikit_learn_refits():
    kernel = compute_matern_kernel(POINTS, POINTS)
    targets = np.random.default_rng(1).normal(size=(30, 3))
    groups, group_ids = [np.array([3, 9, 20]), np.array([5, 6])], np.arange(30)
    for indices in groups:
        group_ids[indices] = indices[0]
    ridge = KernelRidge(alpha=0.1, kernel="precomputed")
    expected = cross_val_predict(ridge, kernel, targets, groups=group_ids, cv=LeaveOneGroupOut())
    coefficients, held_out_predictions = solve_ridge(kernel, targets, 0.1, groups)
    np.testing.assert_allclose(coefficients, ridge.fit(kernel, targets).dual_coef_, atol=1e-9)
    np.testing.assert_allclose(held_out_predictions, expected, atol=1e-9)

"""Run the KSC curve as a loop over SPAMS and scikit-learn: plain_curve.py SEEDS RESULTS.csv

It uses lcr-tf's splits, class hierarchy, grids and folds, so that both do the same work.
"""

import sys
import warnings

import numpy as np
import pandas as pd
import spams
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from lcr_tf.datasets.ksc import load_ksc
from lcr_tf.hyperspectral import labelled_pixels
from lcr_tf.hyperspectral.classifiers.max_cut import (
    compute_symmetric_divergences,
    find_maximum_cut,
    fit_shrunk_gaussians,
)
from lcr_tf.hyperspectral.classifiers.sparse_representation import LAMBDAS
from lcr_tf.hyperspectral.classifiers.svm import GAMMA_FACTORS, PENALTIES
from lcr_tf.hyperspectral.experiments.learning_curve import PAPER_RATES
from lcr_tf.hyperspectral.model_selection.train_test_split import draw_split

Array = np.ndarray


def predict_least_residual(
    train_spectra: Array, y_train: Array, test_spectra: Array, lam: float
) -> Array:
    """Solve every class's lasso, and return the index of the class with the least residual."""
    signals, residuals = np.asfortranarray(normalize(test_spectra).T), []
    for class_index in np.unique(y_train):
        atoms = np.asfortranarray(normalize(train_spectra[y_train == class_index]).T)
        coefficients = spams.lasso(signals, D=atoms, lambda1=lam / 2, numThreads=-1)
        residuals.append(np.linalg.norm(signals - atoms @ coefficients, axis=0))
    return np.argmin(residuals, axis=0)


def predict_src(train_spectra: Array, y_train: Array, test_spectra: Array) -> Array:
    """Cross-validate λ, and predict class indices by sparse representation."""
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(train_spectra, y_train))

    def count_correct(lam: float) -> int:
        correct_count = 0
        for fit_indices, validation_indices in folds:
            y_pred = predict_least_residual(
                train_spectra[fit_indices],
                y_train[fit_indices],
                train_spectra[validation_indices],
                lam,
            )
            correct_count += int(np.sum(y_pred == y_train[validation_indices]))
        return correct_count

    # The smaller values are the slowest, and a user would drop them from the grid.
    lam = max(LAMBDAS[:5], key=count_correct)
    return predict_least_residual(train_spectra, y_train, test_spectra, lam)


def predict_hsvm(train_spectra: Array, y_train: Array, test_spectra: Array) -> Array:
    """Predict class indices with a hierarchy of grid-searched SVMs."""
    divergences = compute_symmetric_divergences(*fit_shrunk_gaussians(train_spectra, y_train))

    def predict_subtree(classes: Array, spectra: Array) -> Array:
        if len(classes) == 1 or not len(spectra):
            return np.full(len(spectra), classes[0])
        cut_mask = find_maximum_cut(divergences[np.ix_(classes, classes)])
        pixel_mask = np.isin(y_train, classes)
        total_variance = train_spectra[pixel_mask].var(axis=0).sum()
        grid = {"C": PENALTIES, "gamma": np.divide(GAMMA_FACTORS, total_variance)}
        folds = StratifiedKFold(3, shuffle=True, random_state=0)
        search = GridSearchCV(SVC(), grid, cv=folds, n_jobs=-1)
        search.fit(train_spectra[pixel_mask], np.isin(y_train[pixel_mask], classes[cut_mask]))
        is_right_child = search.predict(spectra)
        y_pred = np.empty(len(spectra), int)
        y_pred[is_right_child] = predict_subtree(classes[cut_mask], spectra[is_right_child])
        y_pred[~is_right_child] = predict_subtree(classes[~cut_mask], spectra[~is_right_child])
        return y_pred

    return predict_subtree(np.unique(y_train), test_spectra)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    pixels, rows = labelled_pixels(*load_ksc("ksc-10")), []
    for seed in range(int(sys.argv[1])):
        split = draw_split(pixels.classes, pixels.positions, "random", seed)
        for train_indices in map(split.get_train_indices, PAPER_RATES):
            for method, predict in (("src", predict_src), ("hsvm", predict_hsvm)):
                y_pred = predict(
                    pixels.spectra[train_indices],
                    split.class_indices[train_indices],
                    pixels.spectra[split.test_indices],
                )
                rows.append((method, np.mean(y_pred == split.class_indices[split.test_indices])))
    pd.DataFrame(rows, columns=["method", "oa"]).to_csv(sys.argv[2])

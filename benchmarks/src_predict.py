"""Time `SparseRepresentationClassifier.predict` against one `spams.lasso` call per class."""

from functools import partial

import numpy as np
import spams
from scenes import load_real_scenes
from sklearn.preprocessing import normalize
from timing import print_speedup, time_interleaved

from lcr_tf.hyperspectral import LabelledPixels, SparseRepresentationClassifier
from lcr_tf.hyperspectral.model_selection.train_test_split import draw_split

LAM, RATE, ROUND_COUNT = 0.1, 0.3, 5


def predict_with_spams(
    dictionaries: list[np.ndarray], classes: np.ndarray, spectra: np.ndarray
) -> np.ndarray:
    """Solve every class's lasso for every spectrum, and return the class of least residual."""
    signals, residuals = np.asfortranarray(normalize(spectra).T), []
    for dictionary in dictionaries:
        coefficients = spams.lasso(signals, D=dictionary, lambda1=LAM / 2, numThreads=-1)
        residuals.append(np.linalg.norm(signals - dictionary @ coefficients, axis=0))
    return classes[np.argmin(residuals, axis=0)]


def benchmark_predict(name: str, pixels: LabelledPixels) -> None:
    """Train on `RATE` of the pixels, and time the prediction of the rest."""
    train_indices = draw_split(
        pixels.classes, pixels.positions, "random", seed=0
    ).get_train_indices(RATE)
    train_spectra, train_classes = pixels.spectra[train_indices], pixels.classes[train_indices]
    test_spectra = np.delete(pixels.spectra, train_indices, axis=0)
    classes = np.unique(train_classes)
    # KSC has duplicate spectra, and SPAMS returns wrong coefficients where two atoms tie.
    unique_atoms = (np.unique(train_spectra[train_classes == label], axis=0) for label in classes)
    dictionaries = [np.asfortranarray(normalize(atoms).T) for atoms in unique_atoms]
    functions = {"peer": partial(predict_with_spams, dictionaries, classes, test_spectra)}
    for mode, shortlist in (("exact", False), ("shortlist", True)):
        classifier = SparseRepresentationClassifier(LAM, shortlist)
        functions[mode] = partial(
            classifier.fit(train_spectra, train_classes).predict, test_spectra
        )
    seconds, predictions = time_interleaved(functions, ROUND_COUNT)
    for mode in ("exact", "shortlist"):
        agreement = f"{np.mean(predictions[mode] == predictions['peer']):.2%} the same labels"
        print_speedup(f"SRC predict, {mode}, {name}", seconds[mode], seconds["peer"], agreement)


if __name__ == "__main__":
    for name, pixels in load_real_scenes().items():
        benchmark_predict(name, pixels)

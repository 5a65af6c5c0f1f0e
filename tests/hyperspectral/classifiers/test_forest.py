import numpy as np
from sklearn.datasets import make_blobs
from sklearn.ensemble import RandomForestClassifier

from lcr_tf.hyperspectral.classifiers.forest import SpectralForest


def test_spectral_forest_predictions_and_margins_match_scikit_learn():
    spectra, classes = make_blobs(600, 4, cluster_std=6, random_state=0)
    training_data = spectra[:60], classes[:60] + 5
    reference = RandomForestClassifier(300, random_state=1).fit(*training_data)
    predicted, margins = SpectralForest(1).fit(*training_data).predict_with_margin(spectra)
    votes = np.sort(reference.predict_proba(spectra))
    np.testing.assert_array_equal(predicted, reference.predict(spectra))
    np.testing.assert_allclose(margins, votes[:, -1] - votes[:, -2])

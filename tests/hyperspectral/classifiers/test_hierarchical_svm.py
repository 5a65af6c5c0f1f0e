import numpy as np
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

from lcr_tf.hyperspectral import HierarchicalSVM


@parametrize_with_checks([HierarchicalSVM()])
def test_hierarchical_svm_scikit_learn_check_passes(estimator, check):
    check(estimator)


def test_hierarchical_svm_two_distant_class_pairs_splits_them_at_root():
    spectra, classes = make_blobs(80, centers=[[0, 0], [50, 0], [0, 9], [50, 9]], random_state=0)
    classifier = HierarchicalSVM().fit(spectra, classes)
    assert sorted(sorted(node.children) for node in classifier.tree_.children) == [[0, 2], [1, 3]]
    assert classifier.score(spectra, classes) == 1


def test_hierarchical_svm_single_pixel_classes_predicts_training_classes():
    spectra = np.random.default_rng(0).random((21, 100))
    classes = [7, *range(7, 207, 10)]
    assert HierarchicalSVM().fit(spectra, classes).predict(spectra[2:]).tolist() == classes[2:]

import numpy as np
import pytest

from lcr_tf.aerial import correlation_matrix, label_vectors
from lcr_tf.datasets.ucm_embeddings import UCM_WORDS
from lcr_tf.errors import InputError


@pytest.fixture
def vectors_path(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("solar 2 0\npanel 0 4\nwater 1 1\nrivers 5 5\ntrees 7 7\n")
    return path


def test_label_vectors_bundled_for_ucm_give_same_correlations_as_glove(locate_real_data):
    bundled_vectors = label_vectors(list(UCM_WORDS))
    glove_vectors = label_vectors(list(UCM_WORDS), locate_real_data("glove", "vectors"))
    for measure in ("dot", "euclid"):
        np.testing.assert_allclose(
            correlation_matrix(bundled_vectors, measure),
            correlation_matrix(glove_vectors, measure),
            atol=1e-4,
        )


def test_label_vectors_ucm_spelling_variants_give_same_vectors():
    np.testing.assert_array_equal(
        label_vectors(["Bare Soil", "tree", "MOBILE_HOMES"]),
        label_vectors(["bare-soil", "trees", "mobile-home"]),
    )


def test_label_vectors_phrase_gives_mean_of_word_vectors(vectors_path):
    assert label_vectors(["Solar_panel", "water"], vectors_path).tolist() == [[1, 2], [1, 1]]


def test_label_vectors_only_ucm_labels_uses_ucm_words(vectors_path):
    assert label_vectors(["trees", "water"], vectors_path).tolist() == [[7, 7], [5, 5]]


def test_label_vectors_word_not_in_file_raises_and_names_label(vectors_path):
    with pytest.raises(InputError, match=r"'lake'.*label_vectors\(words="):
        label_vectors(["lake", "solar"], vectors_path)


@pytest.mark.parametrize("label", ["lake", "trees"])
def test_label_vectors_words_mapping_overrides_label_name(vectors_path, label):
    assert label_vectors([label], vectors_path, {label: "water"}).tolist() == [[1, 1]]


def test_label_vectors_words_key_not_a_label_raises(vectors_path):
    with pytest.raises(InputError, match="`words` names 'lake'"):
        label_vectors(["solar"], vectors_path, {"lake": "water"})


def test_label_vectors_non_ucm_label_without_file_raises():
    with pytest.raises(InputError, match=r"'lake'.*`vectors`"):
        label_vectors(["trees", "lake"])

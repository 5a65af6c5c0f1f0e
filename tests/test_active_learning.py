import numpy as np

from lcr_tf.active_learning import select_batch

SCORES = np.array([1.0, 0.9, 0.5])


def test_select_batch_duplicate_embedding_is_selected_last():
    embeddings = np.array([[0.0], [0.0], [5.0]])
    assert select_batch(SCORES, embeddings, 3, relative_length_scale=0.25) == [0, 2, 1]


def test_select_batch_adjacent_position_is_penalised():
    embeddings, positions = np.eye(3), np.array([[0, 0], [0, 1], [50, 50]])
    options = {"relative_length_scale": 0.25, "positions": positions}
    assert select_batch(SCORES, embeddings, 2, **options) == [0, 1]
    assert select_batch(SCORES, embeddings, 2, spatial_length_scale=10, **options) == [0, 2]


def test_select_batch_fewer_samples_than_batch_size_returns_each_once():
    assert select_batch(SCORES, np.zeros((3, 2)), 5, relative_length_scale=0.25) == [0, 1, 2]

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lcr_tf.hyperspectral.model_selection.folds import draw_stratified_folds


@given(st.lists(st.integers(1, 40), max_size=6).map(lambda sizes: [5, *sizes]), st.integers(2, 5))
def test_stratified_folds_any_class_sizes_test_pixels_once_and_train_on_all_classes(
    class_sizes, fold_count
):
    classes = np.repeat(range(len(class_sizes)), class_sizes)
    folds = draw_stratified_folds(classes, fold_count, np.random.default_rng(0))
    expected = [index for index, label in enumerate(classes) if class_sizes[label] > 1]
    assert sorted(np.concatenate([test_indices for _, test_indices in folds])) == expected
    for train_indices, test_indices in folds:
        assert set(classes[train_indices]) == set(classes)
        assert set(train_indices).isdisjoint(test_indices)

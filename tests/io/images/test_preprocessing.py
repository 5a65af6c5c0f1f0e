import numpy as np
import pytest

from lcr_tf.errors import InputError
from lcr_tf.io import (
    Preprocessing,
)


@pytest.mark.parametrize(
    ("bands", "band_count", "expected"),
    [(None, 1, [0, 0, 0]), (None, 4, [0, 1, 2]), ([5, 3, 2], 5, [4, 2, 1])],
)
def test_get_band_indices_counts_from_zero(bands, band_count, expected):
    assert Preprocessing(8, bands).get_band_indices(band_count) == expected


def test_apply_overrides_none_keeps_value():
    preprocessing = Preprocessing(8, [3, 2, 1], 4000)
    assert preprocessing.apply_overrides(None, 100) == Preprocessing(8, (3, 2, 1), 100)
    assert preprocessing.apply_overrides([1, 1, 1], None) == Preprocessing(8, (1, 1, 1), 4000)


@pytest.mark.parametrize(
    ("name", "value"), [("bands", [1, 2]), ("bands", [0, 1, 2]), ("white", 0), ("white", np.nan)]
)
def test_preprocessing_invalid_value_error_names_parameter(name, value):
    with pytest.raises(InputError, match=f"`{name}` must be"):
        Preprocessing(8, **{name: value})

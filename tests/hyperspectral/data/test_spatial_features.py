import numpy as np
import pytest

from lcr_tf.hyperspectral.data.scene import convert_to_cube, scan_scene
from lcr_tf.hyperspectral.data.spatial_features import Context


def test_context_low_rank_signal_recovers_band_noise():
    rng = np.random.default_rng(0)
    noise_std = rng.uniform(0.5, 2, 60)
    signal = rng.normal(size=(5000, 3)) @ rng.normal(0, 9, (3, 60))
    context = Context.from_spectra(signal + noise_std * rng.normal(size=signal.shape))
    np.testing.assert_allclose(1 / context.gains, noise_std, rtol=0.35)
    assert np.median(noise_std * context.gains) == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize(("shape", "expected_radius"), [((300, 1, 8), 7), ((300, 8), 0)])
def test_context_table_of_spectra_has_no_spatial_features(shape, expected_radius):
    scene = scan_scene(convert_to_cube(np.random.default_rng(0).random(shape)))
    assert Context.from_scene(scene).radius == expected_radius

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import KNeighborsClassifier

from lcr_tf.datasets.samples import generate_cube, generate_truth
from lcr_tf.errors import InputError
from lcr_tf.hyperspectral import label_curve
from lcr_tf.hyperspectral.data import spatial_features
from lcr_tf.hyperspectral.data.scene import Scene
from lcr_tf.io import Cube
from lcr_tf.io.raster import windowed_read

TRUTH = generate_truth()
CUBE = generate_cube(TRUTH)
NEAREST = {"nearest": lambda: KNeighborsClassifier(1)}


def test_label_curve_more_labels_increase_accuracy_of_every_method():
    results = label_curve(
        CUBE, TRUTH, methods=["src", "hsvm", "svm", NEAREST], rates=[0.02, 0.3], seeds=1
    )
    assert ",".join(results).startswith("method,split,rate,n_labelled,seed,oa,aa,kappa,")
    accuracy = results.pivot(index="method", columns="rate", values="oa")
    assert len(accuracy) == 4
    assert (accuracy[0.3] > accuracy[0.02] + 0.1).all()


def test_label_curve_random_truth_scores_at_chance():
    random_truth = np.random.default_rng(0).integers(1, 5, TRUTH.shape)
    results = label_curve(CUBE, random_truth, methods=NEAREST, rates=[0.75], seeds=3)
    assert results["oa"].mean() == pytest.approx(0.25, abs=0.04)


def test_label_curve_unseeded_estimator_is_reproducible():
    methods = {"trees": lambda: ExtraTreesClassifier(3)}
    first, second = (
        label_curve(CUBE, TRUTH, methods=methods, rates=[0.1], seeds=3) for _ in range(2)
    )
    assert first["oa"].tolist() == second["oa"].tolist()
    assert first["oa"].nunique() > 1


def test_cell_key_changed_pixels_truth_split_or_estimator_differs(tmp_path):
    def compute_key(cube=CUBE, truth=TRUTH, **options):
        options = {"methods": NEAREST, "rates": [0.1], "seeds": 1, "out": tmp_path} | options
        return label_curve(cube, truth, **options).loc[0, "cell"]

    changed_keys = [
        compute_key(cube=CUBE[..., 1:]),
        compute_key(truth=np.minimum(TRUTH, 5)),
        compute_key(split="blocked"),
        compute_key(methods={"nearest": lambda: KNeighborsClassifier(3)}),
    ]
    assert len({compute_key(), compute_key(), *changed_keys}) == 5


def test_label_curve_blocked_split_skips_infeasible_default_rates():
    assert label_curve(CUBE, TRUTH, methods=NEAREST, seeds=2, split="blocked")["rate"].max() < 0.75


def test_label_curve_untested_class_is_reported(caplog):
    truth = TRUTH.copy()
    truth[0, 0] = 99
    results = label_curve(CUBE, truth, methods=NEAREST, rates=[0.1], seeds=1)
    assert results.loc[0, ["untrained", "untested"]].tolist() == ["", "99"]
    assert "no test pixel: '99'" in caplog.text


@pytest.mark.parametrize(
    ("truth", "rate", "message"),
    [(TRUTH > 0, 0.1, "single class"), (TRUTH, 0.8, "at most 0.75"), (TRUTH, 0, "above 0")],
)
def test_label_curve_invalid_input_raises(truth, rate, message):
    with pytest.raises(InputError, match=message):
        label_curve(CUBE, truth, rates=[rate])


def test_label_curve_constant_cube_raises():
    with pytest.raises(InputError, match="same spectrum"):
        label_curve(np.ones_like(CUBE), TRUTH)


def test_label_curve_estimator_with_result_columns_adds_them():
    class CountingClassifier(KNeighborsClassifier):
        def get_result_columns(self):
            return {"stored_count": self.n_samples_fit_}

    methods = ["src", {"counting": CountingClassifier}]
    results = label_curve(CUBE, TRUTH, methods=methods, rates=[0.02], seeds=1).set_index("method")
    assert results.loc["counting", "stored_count"] == results.loc["counting", "n_labelled"]
    assert results["lam"].notna().tolist() == [True, False]


def compute_cell_keys(cube, methods=("auto", NEAREST)):
    results = label_curve(cube, TRUTH, methods=methods, rates=[0.02], seeds=1)
    return dict(zip(results["method"], results["cell"], strict=True))


def test_cell_key_changed_unlabelled_pixel_differs_for_auto_only(monkeypatch):
    monkeypatch.setattr(windowed_read, "TILE_VALUES", 30 * 48 * 140)  # two tiles
    cube = CUBE.copy()
    # A pixel that holds no band's minimum or maximum, so the scaled labelled spectra are unchanged.
    is_extreme = ((cube == cube.min(axis=(0, 1))) | (cube == cube.max(axis=(0, 1)))).any(axis=2)
    cube[*np.argwhere((TRUTH == 0) & ~is_extreme)[-1], 0] += 1
    original_keys, changed_keys = compute_cell_keys(CUBE), compute_cell_keys(cube)
    assert changed_keys["auto"] != original_keys["auto"]
    assert changed_keys["nearest"] == original_keys["nearest"]


def test_cell_key_changed_nodata_value_differs_for_auto():
    assert compute_cell_keys(Cube(CUBE, nodata=-1), "auto") != compute_cell_keys(CUBE, "auto")


def test_cell_key_perturbed_whitening_is_unchanged(monkeypatch):
    expected_keys = compute_cell_keys(CUBE)
    compute_matrix, matrices = spatial_features.compute_whitening_matrix, []

    def compute_perturbed_matrix(covariance):
        matrices.append(compute_matrix(covariance) + 1e-6)
        return matrices[-1]

    monkeypatch.setattr(spatial_features, "compute_whitening_matrix", compute_perturbed_matrix)
    assert compute_cell_keys(CUBE) == expected_keys
    assert matrices


def test_cell_key_without_spatial_method_does_not_hash_scene(monkeypatch):
    monkeypatch.setattr(Scene, "compute_fingerprint", lambda _: pytest.fail("Hashed the scene."))
    compute_cell_keys(CUBE, NEAREST)


def test_label_curve_factory_is_called_once_plus_once_per_job():
    estimators = []

    def create_estimator():
        estimators.append(KNeighborsClassifier(1))
        return estimators[-1]

    label_curve(CUBE, TRUTH, methods={"nearest": create_estimator}, rates=[0.1], seeds=2)
    assert len(estimators) == 3

import pandas as pd
import pytest

from lcr_tf.report.aerial.ablation import METHOD_TITLES, check_ablation_claims


# The first two cases have t = 6.9 and 0.8. The critical value for 2 degrees of freedom is 2.92.
@pytest.mark.parametrize(
    ("gains", "expected"), [((3, 4, 5), "yes"), ((-2, 1, 7), "no"), ((0, 0, 0), "no")]
)
def test_check_ablation_claims_holds_only_for_significant_paired_gain(gains, expected):
    rows = [
        (method, seed, 0.5 + seed / 10 + (method == "lcr-dot") * gain / 100)
        for method in METHOD_TITLES
        for seed, gain in enumerate(gains)
    ]
    results = pd.DataFrame(rows, columns=["method", "seed", "f1"]).assign(map=0.5)
    outcomes = {check.claim: check.holds for check in check_ablation_claims(results)}
    assert outcomes["The word vectors are ahead of the controls in F1"] == expected
    assert outcomes["The word vectors are ahead of the controls in mAP"] == "no"

"""The results that the two papers publish. This project measured none of them."""

from collections.abc import Mapping

import pandas as pd

HUA_CITATION = (
    'Hua, Lobry, Mou, Tuia and Zhu, "Learning multi-label aerial image classification under label '
    'noise: a regularization approach using word embeddings"'
)
ZHOU_CITATION = (
    'Zhou, Zhang and Zhang, "Relationship between the number of labeled samples and classification '
    'accuracy based on sparse representation", CENet 2015'
)


def get_hua_table_1() -> pd.DataFrame:
    """Return Table 1 of Hua et al. (`HUA_CITATION`): the example-based F1 of ResNet-152 on UCM.

    Returns
    -------
    pandas.DataFrame
        One row per ``method`` and label noise ``rate``, with its ``f1`` in [0, 1].
    """
    percentages = {
        "plain": (80.03, 68.41, 61.79, 47.25, 39.15, 26.74, 22.69),
        "lcr-dot": (76.17, 71.49, 66.88, 57.00, 41.35, 32.32, 30.76),
        "lcr-euclid": (74.98, 70.56, 65.29, 53.79, 40.60, 33.61, 33.61),
    }
    return _build_long_table(percentages, "f1", rate=(0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6))


def get_zhou_table_1() -> pd.DataFrame:
    """Return Table 1 of Zhou et al. (`ZHOU_CITATION`): the 13 classes of the KSC scene.

    Returns
    -------
    pandas.DataFrame
        One row per ``class`` code, with its ``name`` and its number of labelled ``pixels``.
    """
    pixel_counts = {
        "Scrub": 761,
        "Willow swamp": 243,
        "Cabbage palm hammock": 256,
        "Cabbage palm/oak hammock": 252,
        "Slash pine": 161,
        "Oak/broadleaf hammock": 229,
        "Hardwood swamp": 105,
        "Graminoid marsh": 431,
        "Spartina marsh": 520,
        "Cattail marsh": 404,
        "Salt marsh": 419,
        "Mud flats": 503,
        "Water": 927,
    }
    class_codes = range(1, len(pixel_counts) + 1)
    return pd.DataFrame(
        {"class": class_codes, "name": list(pixel_counts), "pixels": list(pixel_counts.values())}
    )


def get_zhou_table_2() -> pd.DataFrame:
    """Return Table 2 of Zhou et al. (`ZHOU_CITATION`): overall accuracy on 13-class KSC.

    Returns
    -------
    pandas.DataFrame
        One row per ``method`` and labelled fraction ``rate``, with the number of training pixels,
        ``n_labelled``, and the overall accuracy, ``oa``, in [0, 1].
    """
    percentages = {
        "src": (86.603, 88.753, 89.434, 90.245, 91.186, 91.867, 93.145, 94.147, 94.889),
        "hsvm": (85.562, 86.042, 86.779, 86.901, 87.192, 88.329, 89.265, 90.252, 91.889),
    }
    return _build_long_table(
        percentages,
        "oa",
        rate=(0.05, 0.08, 0.10, 0.12, 0.15, 0.20, 0.30, 0.50, 0.75),
        n_labelled=(256, 411, 516, 620, 776, 1037, 1557, 2601, 3904),
    )


def _build_long_table(
    percentages: Mapping[str, tuple[float, ...]], score_name: str, **columns: tuple[float, ...]
) -> pd.DataFrame:
    method_tables = [
        pd.DataFrame({"method": method, **columns, score_name: [value / 100 for value in values]})
        for method, values in percentages.items()
    ]
    return pd.concat(method_tables, ignore_index=True)

"""The word for each of UCM's 17 labels, and the inner products of their GloVe vectors."""

from importlib.resources import files

import numpy as np
import pandas as pd

# Hua et al. give rules but no list: plurals for countable nouns, and "rivers" for water.
UCM_WORDS = {
    "airplane": "airplanes",
    "bare-soil": "bare soil",
    "buildings": "buildings",
    "cars": "cars",
    "chaparral": "chaparral",
    "court": "courts",
    "dock": "docks",
    "field": "fields",
    "grass": "grass",
    "mobile-home": "mobile homes",
    "pavement": "pavement",
    "sand": "sand",
    "sea": "sea",
    "ship": "ships",
    "tanks": "tanks",
    "trees": "trees",
    "water": "rivers",
}
_GRAM_FILE_NAME = "ucm_gram.csv"  # computed by experiments/ucm_gram_matrix.py


def load_ucm_label_vectors() -> dict[str, np.ndarray]:
    """Load vectors that have the inner products and distances of the labels' GloVe vectors.

    They are the rows of the Cholesky factor of the packaged Gram matrix, so GloVe itself is not
    downloaded.

    Returns
    -------
    dict of str to numpy.ndarray
        A vector of shape (17,) for each key of `UCM_WORDS`.

    References
    ----------
    - Pennington, Socher and Manning (2014), "GloVe: Global Vectors for Word Representation".
    """
    with files("lcr_tf.datasets").joinpath(_GRAM_FILE_NAME).open(encoding="utf-8") as file:
        gram = pd.read_csv(file, index_col=0)
    return dict(zip(gram.index, np.linalg.cholesky(gram.to_numpy()), strict=True))

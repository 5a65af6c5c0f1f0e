"""Compute the Gram matrix of the GloVe vectors of UCM's labels, which the package ships.

python experiments/ucm_gram_matrix.py > lcr_tf/datasets/ucm_gram.csv
"""

import pandas as pd

from lcr_tf.aerial import label_vectors
from lcr_tf.datasets import locate
from lcr_tf.datasets.ucm_embeddings import UCM_WORDS

if __name__ == "__main__":
    labels = list(UCM_WORDS)
    vectors = label_vectors(labels, locate("glove")["vectors"])
    gram = pd.DataFrame(vectors @ vectors.T, index=labels, columns=labels)
    print(gram.to_csv(index_label="label", float_format="%.8f", lineterminator="\n"), end="")

"""Named data sets, generated samples, and the results that the two papers publish."""

from lcr_tf.datasets.catalogue import DATASETS
from lcr_tf.datasets.download import find_local, get_cache_directory, locate

__all__ = ["DATASETS", "find_local", "get_cache_directory", "locate"]

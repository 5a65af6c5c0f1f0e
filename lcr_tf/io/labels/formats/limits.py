"""The size limits that apply to every annotation format."""

from pathlib import Path

from lcr_tf.errors import InputError
from lcr_tf.io.tables.rows import check_field_count

MAX_LABEL_COUNT = 2000  # a resource limit: label correlations take quadratic memory


def check_label_matrix_shape(path: Path, image_count: int, label_count: int) -> None:
    """Check the shape of a label matrix before it is allocated.

    Parameters
    ----------
    path : pathlib.Path
        The annotation file, for the message.
    image_count, label_count : int
        The numbers of rows and columns of the matrix.

    Raises
    ------
    InputError
        If `label_count` is 0 or over `MAX_LABEL_COUNT`, or the matrix is over the table limit.
    """
    if not label_count:
        raise InputError(f"{path} gives no image a tag.")
    if label_count > MAX_LABEL_COUNT:
        raise InputError(
            f"{path} has {label_count:,} labels, and the limit is {MAX_LABEL_COUNT:,}."
        )
    check_field_count(path, image_count * label_count)

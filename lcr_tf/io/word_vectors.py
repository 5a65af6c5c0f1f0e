"""Word vectors in the text format of GloVe or word2vec."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from lcr_tf.errors import InputError, format_truncated_list
from lcr_tf.io.files import PathLike, wrap_read_errors

_BINARY_SUFFIXES = (".bin", ".bz2", ".gz", ".kv", ".model", ".zip")


def read_word_vectors(
    path: PathLike, words: Iterable[str], *, missing_ok: bool = False
) -> dict[str, np.ndarray]:
    r"""Read the vectors of some words, without loading the rest of the file into memory.

    Parameters
    ----------
    path : str or os.PathLike
        A UTF-8 text file in which each line is a word and its components, delimited by spaces or
        tabs. It may start with word2vec's header line: the word count and the dimension.
    words : iterable of str
        The words to look up. They are case-sensitive.
    missing_ok : bool, default False
        Whether to omit words that are not in the file, instead of raising an error.

    Returns
    -------
    dict of str to numpy.ndarray
        A float64 vector of shape (dimension,) for each word, in the order of `words`. If the
        file repeats a word, its first vector is used.

    Raises
    ------
    InputError
        If the file is missing, compressed, binary or malformed, or if it lacks a word and
        `missing_ok` is false.

    Examples
    --------
    >>> from pathlib import Path
    >>> from lcr_tf.io import read_word_vectors
    >>> _ = Path("vectors.txt").write_text("sand 0.5 1.0\nsea 0.25 -1.0\n")
    >>> read_word_vectors("vectors.txt", ["sea"])
    {'sea': array([ 0.25, -1.  ])}
    """
    path, words = Path(path), list(dict.fromkeys(words))
    if path.suffix.lower() in _BINARY_SUFFIXES:
        raise InputError(
            f"{path} is compressed or binary. Unpack it, or export its vectors as text."
        )
    remaining_words = set(words)
    vectors: dict[str, np.ndarray] = {}
    dimension, has_parsed_vector = 0, False
    with (
        wrap_read_errors(path, "a word-vector text file"),
        # Published files contain a few tokens that are truncated within a multi-byte character.
        path.open(encoding="utf-8-sig", errors="replace") as lines,
    ):
        for line_number, line in enumerate(lines, 1):
            word, *remainder = line.split(maxsplit=1) or [""]
            # The first vector is always parsed, because it gives the dimension.
            if not remainder or (has_parsed_vector and word not in remaining_words):
                continue
            fields = remainder[0].split()
            if not dimension and word.isdigit() and len(fields) == 1:  # word2vec's header
                dimension = int(fields[0])
                continue
            if has_parsed_vector and len(fields) > dimension:
                continue  # a token that contains a space, as in GloVe 840B
            vector = np.array(fields, float)
            dimension, has_parsed_vector = dimension or len(vector), True
            if len(vector) != dimension or not np.isfinite(vector).all():
                raise InputError(
                    f"{path}, line {line_number}: {word!r} does not have {dimension} finite "
                    "numbers, as the other words do. Download or export the file again."
                )
            if word in remaining_words:
                vectors[word] = vector
                remaining_words.remove(word)
            if not remaining_words:
                break
        if remaining_words and not has_parsed_vector:
            raise ValueError("it holds no vector")
    if remaining_words and not missing_ok:
        raise InputError(
            f"{path} has no vector for {format_truncated_list(sorted(remaining_words))}. "
            "Use other words."
        )
    return {word: vectors[word] for word in words if word in vectors}

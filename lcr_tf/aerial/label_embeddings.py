"""Lookup of a word vector for each label name."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from lcr_tf.datasets.ucm_embeddings import UCM_WORDS, load_ucm_label_vectors
from lcr_tf.errors import InputError, format_truncated_list
from lcr_tf.io import read_word_vectors
from lcr_tf.io.files import PathLike

type Phrase = list[str]


def label_vectors(
    labels: Sequence[str], vectors: PathLike | None = None, words: Mapping[str, str] | None = None
) -> np.ndarray:
    """Look up one word vector per label. The vector of a phrase is the mean over its words.

    Parameters
    ----------
    labels : sequence of str
        The label names. Punctuation separates words, and lower case is tried first.
    vectors : path-like, optional
        A GloVe or word2vec text file. Without it, every label must be one of UCM's 17, whose
        bundled vectors have the same dot products and distances as their GloVe vectors.
    words : mapping of str to str, optional
        Text to look up in `vectors` in place of a label's name, as in ``{"water": "rivers"}``.

    Returns
    -------
    numpy.ndarray of shape (n_labels, n_dimensions)
        The vectors, in the order of `labels`.

    Raises
    ------
    InputError
        If a label has no vector, or a key of `words` is not in `labels`.

    References
    ----------
    - Pennington, Socher and Manning (2014). GloVe: global vectors for word representation.

    Examples
    --------
    >>> from pathlib import Path
    >>> from lcr_tf.aerial import label_vectors
    >>> _ = Path("vectors.txt").write_text("solar 2 0\\npanel 0 4\\npond 1 1\\n")
    >>> label_vectors(["solar panel", "lake"], "vectors.txt", {"lake": "pond"}).tolist()
    [[1.0, 2.0], [1.0, 1.0]]
    """
    words = dict(words or {})
    if unknown_labels := words.keys() - set(labels):
        raise InputError(
            f"`words` names {format_truncated_list(sorted(unknown_labels))}, but there is no such "
            f"label. The labels are {format_truncated_list(labels)}."
        )
    ucm_names = {label: _match_ucm_name(label) for label in labels}
    if vectors is None:
        if missing_labels := [label for label in labels if not ucm_names[label] or label in words]:
            raise InputError(
                f"LCR needs word vectors for {format_truncated_list(missing_labels)}. Give a GloVe "
                "or word2vec text file with `vectors` (`lcr-tf data fetch glove` downloads one). "
                "The robust recipe and the plain network need none."
            )
        ucm_vectors = load_ucm_label_vectors()
        return np.array([ucm_vectors[ucm_names[label]] for label in labels])
    candidates = {label: _list_candidate_phrases(words.get(label, label)) for label in labels}
    if all(ucm_names.values()):
        for label in candidates.keys() - words.keys():
            candidates[label].insert(0, UCM_WORDS[ucm_names[label]].split())
    return _read_phrase_vectors(vectors, candidates)


def _split_words(text: str) -> Phrase:
    return re.findall(r"[^\W_]+", text)


def _match_ucm_name(label: str) -> str:
    """Return the UCM label equal to `label` up to case, punctuation and a final s, or ""."""
    normalized = "-".join(_split_words(label.lower())).removesuffix("s")
    return next((name for name in UCM_WORDS if name.removesuffix("s") == normalized), "")


def _list_candidate_phrases(text: str) -> list[Phrase]:
    """List the tokenizations of `text` in order of preference, lower case first."""
    phrases = [_split_words(text.lower()), [text.lower()], _split_words(text), [text]]
    return [phrase for phrase in phrases if phrase]


def _read_phrase_vectors(path: PathLike, candidates: Mapping[str, list[Phrase]]) -> np.ndarray:
    """Average the word vectors of each label's first phrase whose words are all in the file."""
    words = [word for phrases in candidates.values() for phrase in phrases for word in phrase]
    vector_by_word = read_word_vectors(path, words, missing_ok=True)
    phrase_by_label = {
        label: next((phrase for phrase in phrases if vector_by_word.keys() >= set(phrase)), [])
        for label, phrases in candidates.items()
    }
    if missing_labels := [label for label, phrase in phrase_by_label.items() if not phrase]:
        raise InputError(
            f"{path} has no vector for the label {format_truncated_list(missing_labels)}. "
            "Use `label_vectors(words=...)` to map the label to a word that is in the file."
        )
    return np.array(
        [
            np.mean([vector_by_word[word] for word in phrase], axis=0)
            for phrase in phrase_by_label.values()
        ]
    )

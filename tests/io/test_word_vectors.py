import numpy as np
import pytest

from lcr_tf.errors import InputError
from lcr_tf.io import read_word_vectors

LINES = b"the 1 2\r\n\xe2\x80 0 0\n\nsea level 9 9\nsea 0.5 -1e-1 \nsand\t3\t4\n"


@pytest.mark.parametrize("header", [b"", b"3 2\n", b"\xef\xbb\xbf3 2\r\n"])
def test_read_word_vectors_glove_and_word2vec_return_requested_vectors(tmp_path, header):
    (path := tmp_path / "vectors.txt").write_bytes(header + LINES)
    vectors = read_word_vectors(path, ["sea", "sand"])
    assert [vector.tolist() for vector in vectors.values()] == [[0.5, -0.1], [3, 4]]


def test_read_word_vectors_missing_word_raises_unless_missing_ok(tmp_path):
    (path := tmp_path / "vectors.txt").write_bytes(LINES)
    with pytest.raises(InputError, match="no vector for 'dock'"):
        read_word_vectors(path, ["sea", "dock"])
    assert list(read_word_vectors(path, ["sea", "dock"], missing_ok=True)) == ["sea"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("truncated.txt", b"the 1 2\nsea 0.5", "line 2: 'sea' does not have 2"),
        ("wrong_dimension.txt", b"2 300\nthe 1 2\nsea 1 2\n", "line 2: 'the' does not have 300"),
        ("binary.txt", b"1 2\nthe " + np.float32([0.1, 0.2]).tobytes(), "begins with b'1 2"),
        ("commas.txt", b"the,1,2\nsea,3,4\n", "holds no vector"),
        ("glove.zip", b"PK", "Unpack it"),
    ],
)
def test_read_word_vectors_invalid_file_names_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_word_vectors(tmp_path / name, ["sea"])

import errno
import hashlib
import os
from pathlib import Path

import pytest

from lcr_tf.errors import InputError
from lcr_tf.io import find_images, read_labels
from lcr_tf.io.files import (
    compute_sha256,
    is_directory,
    is_regular_file,
    path_exists,
    wrap_read_errors,
)


@pytest.fixture
def unreadable_directory(tmp_path, monkeypatch):
    """Simulate a directory without search permission. chmod would not stop root."""
    directory = tmp_path / "private"
    directory.mkdir()

    def deny_below_directory(function):
        def call_or_deny(path, *args, **kwargs):
            if isinstance(path, str | os.PathLike) and directory in Path(path).parents:
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
            return function(path, *args, **kwargs)

        return call_or_deny

    monkeypatch.setattr(os, "stat", deny_below_directory(os.stat))
    return directory


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("file", (True, True, False)),
        ("directory", (True, False, True)),
        ("missing", (False, False, False)),
        ("file/child", (False, False, False)),
    ],
)
def test_path_predicates_readable_parent_report_path_type(tmp_path, name, expected):
    (tmp_path / "file").touch()
    (tmp_path / "directory").mkdir()
    path = tmp_path / name
    assert (path_exists(path), is_regular_file(path), is_directory(path)) == expected


@pytest.mark.parametrize(
    "function", [path_exists, is_regular_file, is_directory, read_labels, find_images]
)
def test_path_checks_unreadable_parent_raise_permission_error(unreadable_directory, function):
    with pytest.raises(PermissionError, match="private"):
        function(unreadable_directory / "child")


@pytest.mark.parametrize(("name", "message"), [("missing", "does not exist"), ("", "a directory")])
def test_wrap_read_errors_no_file_raises_input_error(tmp_path, name, message):
    with pytest.raises(InputError, match=message), wrap_read_errors(tmp_path / name, "a table"):
        pass


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<!DOCTYPE html>\n", "begins with b'<!DOCTYPE.*a web page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        ("café".encode("latin-1"), "is not UTF-8"),
        (b"text", "cannot be read as a number .*'text'"),
    ],
)
def test_wrap_read_errors_invalid_content_names_cause(tmp_path, content, message):
    (path := tmp_path / "number.txt").write_bytes(content)
    with pytest.raises(InputError, match=message), wrap_read_errors(path, "a number"):
        float(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENOSPC, "No space left")])
def test_wrap_read_errors_exhausted_resource_propagates(tmp_path, error):
    (path := tmp_path / "table.csv").touch()
    with pytest.raises(type(error)), wrap_read_errors(path, "a table"):
        raise error


def test_compute_sha256_several_files_hashes_digests_in_order(tmp_path):
    paths = [tmp_path / "b", tmp_path / "a"]
    for path in paths:
        path.write_text(path.name)
    digests = [hashlib.sha256(content).hexdigest() for content in (b"b", b"a")]
    assert compute_sha256(paths[0]) == digests[0]
    assert compute_sha256(paths) == hashlib.sha256("".join(digests).encode()).hexdigest()

import pandas as pd
import pytest

from lcr_tf.errors import InputError
from lcr_tf.io import find_images, match_images, read_labelled_images


def create_files(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).touch()


def test_read_labelled_images_unordered_rows_match_by_name(tmp_path):
    create_files(tmp_path, "a/one.JPG", "b/two.png", "b/three.tif", "b/._two.png", ".DS_Store")
    names = ["b\\Three.tif", "two", "one.tif"]
    paths, table = read_labelled_images(tmp_path, pd.DataFrame({"z": [3, 2, 1], "A": 0}, names))
    assert [path.stem for path in paths] == ["one", "three", "two"]
    assert table.to_numpy().tolist() == [[0, 1], [0, 3], [0, 2]]


@pytest.mark.parametrize(
    ("names", "message"),
    [(["x"], "could be any of"), (["y"], "no image for 'y'"), (["a/x", "a/x.png"], "are both")],
)
def test_match_images_ambiguous_or_missing_name_raises(tmp_path, names, message):
    create_files(tmp_path, "a/x.png", "b/x.png")
    with pytest.raises(InputError, match=message):
        match_images(names, find_images(tmp_path), tmp_path)


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("x.png", "x.png"),
        ("A\\X", "a/x.png"),
        ("D:\\survey\\a\\x.tif", "a/x.png"),
        ("b/y", "a/b/y.png"),
        ("y.v2", "y.v2.png"),
        ("caf\u00e9", "cafe\u0301.png"),
    ],
)
def test_match_images_name_variant_finds_file(tmp_path, name, image):
    (tmp_path / "a").mkdir()
    create_files(tmp_path, "x.png", "a/x.png", "a/b/y.png", "y.v2.png", "cafe\u0301.png")
    assert match_images([name], find_images(tmp_path), tmp_path) == [tmp_path / image]


def test_match_images_stripped_leading_zeros_error_names_cause(tmp_path):
    create_files(tmp_path, "007.png")
    with pytest.raises(InputError, match="'7' is '007', a spreadsheet has dropped"):
        match_images(["7"], find_images(tmp_path), tmp_path)


def test_find_images_skips_system_files_and_symlink_cycles(tmp_path):
    create_files(tmp_path, "a/x.png", "a/Thumbs.db", "@eaDir/x.png", "__MACOSX/x.png", ".git/x.png")
    (tmp_path / "a/up").symlink_to(tmp_path)
    assert find_images(tmp_path) == [tmp_path / "a/x.png"]

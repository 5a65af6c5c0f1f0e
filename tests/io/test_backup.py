import numpy as np
import pytest

from lcr_tf.errors import InputError
from lcr_tf.io import read_cube
from lcr_tf.io.backup import name_backups_in_subdirectory, write_with_backup


def write_files(directory, contents):
    for name, text in contents.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(text)


def read_files(directory):
    files = (file for file in directory.rglob("*") if file.is_file())
    return {file.relative_to(directory).as_posix(): file.read_text() for file in files}


def commit_files(directory, contents, **options):
    with write_with_backup(directory / next(iter(contents)), **options) as staged_path:
        write_files(staged_path.parent, contents)
    return read_files(directory)


def test_backup_identical_output_keeps_sidecars_and_makes_no_copy(tmp_path):
    write_files(tmp_path, {"m.tif": "map", "m.tif.ovr": "overviews"})
    assert commit_files(tmp_path, {"m.tif": "map"}) == {"m.tif": "map", "m.tif.ovr": "overviews"}


def test_backup_different_output_renames_whole_result_with_sidecars(tmp_path):
    unrelated = {"m.shp": "shapes", "m.prj": "their projection", "m.earlier-1.png": "older"}
    result = {"m.tif": "old", "m.classes.csv": "same", "m.tif.ovr": "overviews", "m.tfw": "world"}
    write_files(tmp_path, unrelated | result)
    new = {"m.tif": "new", "m.classes.csv": "same"}
    backups = {"m.earlier-2" + name[1:]: text for name, text in result.items()}
    assert commit_files(tmp_path, new) == unrelated | backups | new


@pytest.mark.parametrize("data_name", ["other.dat", "other", "OTHER.BSQ", "other.refl"])
def test_backup_unrelated_envi_header_moves_with_its_data(gis, tmp_path, data_name):
    values = np.arange(24, dtype=np.int16).reshape(2, 3, 4)
    gis.write_raster("other.img", values).rename(tmp_path / data_name)
    (tmp_path / "other.csv").write_text("a table that is larger than the data file" * 9)
    with write_with_backup(tmp_path / "other.hdr") as staged_path:
        write_files(staged_path.parent, {"other.hdr": "header", "other.img": "map"})
    backup = tmp_path / f"{data_name[:5]}.earlier-1{data_name[5:]}"
    np.testing.assert_array_equal(read_cube(backup).data, values)
    assert (tmp_path / "other.csv").exists()


def test_backup_unrelated_envi_data_moves_with_its_header(tmp_path):
    write_files(tmp_path, {"m.img": "cube", "m.img.hdr": "its header"})
    files = commit_files(tmp_path, {"m.hdr": "header", "m.img": "map"})
    assert (files["m.earlier-1.img"], files["m.earlier-1.img.hdr"]) == ("cube", "its header")


def test_backup_sidecar_that_is_an_input_raises_and_changes_nothing(tmp_path):
    write_files(tmp_path, before := {"m.hdr": "ENVI", "m.dat": "cube"})
    with pytest.raises(InputError, match=r"m\.dat is an input"):
        commit_files(tmp_path, {"m.hdr": "header"}, inputs=[tmp_path / "m.dat"])
    assert read_files(tmp_path) == before


def test_backup_in_subdirectory_keeps_relative_paths(tmp_path):
    write_files(tmp_path, {"labels.csv": "edited", "images/a.png": "a", "notes.txt": "notes"})
    new = {"labels.csv": "new", "images/a.png": "a"}
    assert commit_files(tmp_path, new, naming=name_backups_in_subdirectory) == new | {
        "notes.txt": "notes",
        "earlier/1/labels.csv": "edited",
        "earlier/1/images/a.png": "a",
    }

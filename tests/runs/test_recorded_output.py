import json
import shutil
from pathlib import Path

import pytest

from lcr_tf.errors import InputError
from lcr_tf.io.backup import name_backups_by_stem
from lcr_tf.runs.recorded_output import RecordedOutput


def write_map(path, content, inputs=()):
    record_path = path.with_suffix(".run.json")
    output = RecordedOutput(path, record_path, name_backups_by_stem, inputs, f"{path.stem}.")
    with output.commit_outputs({"files": {"map": path}}) as staging_directory:
        (staging_directory / path.name).write_text(content)
        (staging_directory / f"{path.stem}.classes.csv").write_text(content)
    return {file.name for file in path.parent.iterdir()}


def list_names(stem, *suffixes):
    return {stem + suffix for suffix in (*suffixes, ".classes.csv", ".run.json")}


def test_commit_rerun_makes_no_backup(tmp_path):
    write_map(tmp_path / "m.tif", "old")
    assert write_map(tmp_path / "m.tif", "old") == list_names("m", ".tif")


def test_commit_different_result_in_other_format_backs_up_previous_map(tmp_path):
    write_map(tmp_path / "m.tif", "old")
    expected = list_names("m", ".png") | list_names("m.earlier-1", ".tif")
    assert write_map(tmp_path / "m.png", "new") == expected


def test_commit_same_result_in_other_format_keeps_both_until_it_changes(tmp_path):
    write_map(tmp_path / "m.tif", "old")
    assert write_map(tmp_path / "m.png", "old") == list_names("m", ".tif", ".png")
    expected = list_names("m", ".png") | list_names("m.earlier-1", ".tif", ".png")
    assert write_map(tmp_path / "m.png", "new") == expected


@pytest.mark.parametrize(
    "text", ["notes", "[]", '{"site": 7}', '{"format_version": 1, "files": 3}', "\xe9"]
)
def test_commit_foreign_record_is_backed_up(tmp_path, text):
    (tmp_path / "site.run.json").write_text(text, "latin-1")
    write_map(tmp_path / "site.tif", "map")
    assert (tmp_path / "site.earlier-1.run.json").read_text("latin-1") == text


def test_commit_edited_record_is_backed_up(tmp_path):
    write_map(tmp_path / "m.tif", "map")
    record = json.loads((tmp_path / "m.run.json").read_text()) | {"note": "checked"}
    (tmp_path / "m.run.json").write_text(json.dumps(record))
    write_map(tmp_path / "m.tif", "map")
    assert json.loads((tmp_path / "m.earlier-1.run.json").read_text()) == record


def test_commit_copied_record_does_not_move_files_of_other_stem(tmp_path):
    write_map(tmp_path / "a.tif", "first")
    shutil.copy(tmp_path / "a.run.json", tmp_path / "b.run.json")
    assert write_map(tmp_path / "b.tif", "second") >= list_names("a", ".tif")


def test_commit_over_map_of_release_0_4_backs_up_all_its_files(tmp_path):
    stored = Path(__file__).parents[1] / "compatibility/v1/map"
    shutil.copytree(stored, tmp_path, dirs_exist_ok=True)
    write_map(tmp_path / "m.png", "new")
    for file in stored.iterdir():
        assert (tmp_path / f"m.earlier-1{file.name[1:]}").read_bytes() == file.read_bytes()


def test_output_previous_map_is_an_input_raises(tmp_path):
    write_map(tmp_path / "m.tif", "old")
    with pytest.raises(InputError, match=r"m\.tif is an input"):
        write_map(tmp_path / "m.png", "new", inputs=[tmp_path / "m.tif"])

from pathlib import Path

import pytest

from lcr_tf.runs.record import abbreviate_home_directory, read_record, write_record


@pytest.fixture
def home(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "zoë"))
    return tmp_path / "zoë"


def test_record_paths_in_keys_values_and_messages_omit_home_directory(home, tmp_path):
    cube = home / "cube.tif"
    record = {"sha256": {str(cube): "0"}, "paths": [cube], "missing": f"Save it in {home}."}
    write_record(tmp_path / "run.json", record)
    stored, expected = read_record(tmp_path / "run.json"), str(Path("~/cube.tif"))
    assert (stored["sha256"], stored["paths"]) == ({expected: "0"}, [expected])
    assert stored["missing"] == "Save it in ~."


@pytest.mark.parametrize("template", ["{}2/a", "{}.old/a", "/backup{}/a"])
def test_abbreviate_home_directory_other_directory_is_unchanged(home, template):
    assert abbreviate_home_directory(template.format(home)) == template.format(home)

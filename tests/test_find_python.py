import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="runs a shell script")

SCRIPT = Path(__file__).parents[1] / "tools/find-python"


def run_find_python(directory, **programs):
    """Run the script with only `programs`, given as shell source, and a failing python3."""
    for name in ("cat", "dirname", "touch"):
        (directory / name).symlink_to(shutil.which(name))
    for name, source in ({"python3": "exit 1"} | programs).items():
        (directory / name).write_text(f"#!/bin/sh\n{source}\n")
        (directory / name).chmod(0o755)
    shutil.copy(SCRIPT.parents[1] / ".python-version", directory)
    (directory / "tools").mkdir()
    command = [shutil.copy(SCRIPT, directory / "tools")]
    return subprocess.run(command, env={"PATH": str(directory)}, capture_output=True, text=True)


def test_find_python_installed_release_is_printed(tmp_path):
    result = run_find_python(tmp_path, python=f'exec "{sys.executable}" "$@"')
    assert (result.returncode, result.stdout) == (0, f"{sys.executable}\n")


def test_find_python_missing_release_is_installed_with_uv(tmp_path):
    mock_uv = f"""case "$2" in
        install) touch installed ;;
        find) test -e installed && echo "{sys.executable}" ;;
    esac"""
    result = run_find_python(tmp_path, uv=mock_uv)
    assert (result.returncode, result.stdout) == (0, f"{sys.executable}\n")


def test_find_python_failed_download_prints_one_line(tmp_path):
    result = run_find_python(tmp_path, uv="echo no network >&2; exit 2")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert result.stderr.startswith("Install Python 3.14")

"""The examples in the README and in docs/ run, and their links resolve."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
import typer

from lcr_tf.cli.app import app
from lcr_tf.cli.runner import create_app
from lcr_tf.datasets.samples import generate_images

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# Appended to the commands that would take minutes. A repeated option overrides the first.
REDUCING_OPTIONS = {
    "ucm_noise_sweep": "--backbone tiny --image-size 16 --epochs 1 --rates 0.3 --seeds 1",
    "ksc_label_curve": "--rates 0.05 --seeds 1",
    "Indian_pines": "--rates 0.01 --seeds 1",
}
# These need hours, a cluster or the whole KSC scene, so only their options are checked.
PARSE_ONLY = re.compile(r"reproduce|lcr_ablation|--scheduler|--data ksc( |$)")
REAL_DATA = {
    "ucm_noise_sweep": ("ucm", "images"),
    "ucm_gram_matrix": ("glove", "vectors"),
    "ksc_label_curve": ("ksc-10", "table"),
}


def extract_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def extract_commands(page):
    """Return the words of each command that runs lcr-tf or an experiment, and of each `cd`."""
    lines = "".join(extract_code_blocks(page, "sh")).replace("\\\n", " ").splitlines()
    commands = [shlex.split(line.removeprefix(".venv/bin/"), comments=True) for line in lines]
    return [words for words in commands if re.match("cd |lcr-tf |python exp", " ".join(words))]


def parse_options(words):
    if words[0] == "python":
        script_app = create_app()
        script_app.command()(runpy.run_path(str(ROOT / words[1]))["main"])
        command, arguments = typer.main.get_command(script_app), words[2:]
    else:
        command, arguments = typer.main.get_command(app).commands[words[1]], words[2:]
    command.make_context(words[1], arguments)


@pytest.fixture
def example_files(samples, gis, tmp_path):
    """Fill `tmp_path` with generated data, under the file names that the pages use."""
    shutil.copytree(samples["labels"].parent, tmp_path / "out/demo/generated-samples")
    for directory in ("images", "new-images", "test-images"):
        (tmp_path / directory).mkdir()
        for file in sorted(samples["images"].iterdir())[:60]:
            shutil.copy(file, tmp_path / directory)
    header, *rows = samples["labels"].read_text().splitlines(keepends=True)
    for name in ("labels.csv", "trusted.csv"):
        (tmp_path / name).write_text("".join([header, *sorted(rows)[:60]]))
    gis.write_raster("scene.tif", np.concatenate(generate_images(4)[0]))
    gis.write_raster("cube.img", np.load(samples["cube"]))
    truth = np.load(samples["truth"])
    rows, cols = np.argwhere(truth)[::10].T
    gis.write_shapes("fields.gpkg", shapely.points(cols + 0.5, rows + 0.5), cover=truth[rows, cols])


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.stem, marks=pytest.mark.hub if "images/" in str(words) else ())
        for page in PAGES
        if (words := extract_commands(page))
    ],
)
def test_page_shell_examples_succeed(
    page, example_files, cli, locate_real_data, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for words in extract_commands(page):
        line = " ".join(words)
        if words[0] == "cd":
            monkeypatch.chdir(words[1])
            continue
        if PARSE_ONLY.search(line):
            parse_options(words)
            continue
        for pattern in filter(line.__contains__, REAL_DATA):
            locate_real_data(*REAL_DATA[pattern])
        for role in ("cube", "truth") if "Indian_pines" in line else ():
            shutil.copy(locate_real_data("indian-pines", role), tmp_path)
        for pattern in filter(line.__contains__, REDUCING_OPTIONS):
            words += REDUCING_OPTIONS[pattern].split()
        if words[1:3] == ["hyperspectral", "assess"]:
            pd.read_csv("points.csv").assign(**{"class": 1}).to_csv("points.csv", index=False)
        if words[0] == "python":
            exit_code, _, stderr = cli(*words[2:], script=ROOT / words[1])
        else:
            exit_code, _, stderr = cli(*words[1:])
        assert exit_code == 0, f"{line}\n{stderr}"


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if extract_code_blocks(page, "python")], ids=lambda p: p.stem
)
def test_page_python_examples_run_and_print(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(extract_code_blocks(page, "python")), {"__name__": "__main__"})
    assert capsys.readouterr().out


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_page_links_resolve():
    links = [
        (page.parent / target if target else page, anchor)
        for page in PAGES
        for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8"))
    ]
    assert links
    assert [path for path, _ in links if not path.exists()] == []
    assert [(path, name) for path, name in links if name and name not in list_anchors(path)] == []

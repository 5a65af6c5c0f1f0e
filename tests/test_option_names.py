import ast
import re
from pathlib import Path

import pytest
import typer

import lcr_tf
from lcr_tf.cli.app import app
from lcr_tf.option_names import OPTION_BY_KEYWORD, convert_keywords_to_options


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Pass `drop_bands`, or `words`.", "Pass --drop-bands, or --word."),
        ("Use `split='random'` or `sparse_tags=True`.", "Use --split random or --sparse-tags."),
        ("Pass `read_cube(signed=False)`.", "Pass --unsigned."),
        ("`read_cube(variable=...)`, `read_truth(variable=...)`", "--variable, --truth-variable"),
        ("Run `git lfs pull`, and add a `class`.", "Run `git lfs pull`, and add a `class`."),
    ],
)
def test_convert_keywords_to_options_gives_expected_message(message, expected):
    assert convert_keywords_to_options(message) == expected


def list_options(command):
    options = {name for item in command.params for name in (*item.opts, *item.secondary_opts)}
    return options.union(*map(list_options, getattr(command, "commands", {}).values()))


def test_option_table_names_only_existing_options():
    script_options = {"--data"}
    existing = list_options(typer.main.get_command(app)) | script_options
    assert set(OPTION_BY_KEYWORD.values()) - existing == set()


def test_library_errors_and_logs_name_no_flag():
    package = Path(lcr_tf.__file__).parent
    locations = [
        f"{path.name}:{node.lineno}"
        for path in package.rglob("*.py")
        if path.parent.name != "cli"
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Raise | ast.Call)
        and re.match(r"(raise |log\.).*[ '\"]--[a-z]", ast.unparse(node), re.DOTALL)
    ]
    assert locations == []

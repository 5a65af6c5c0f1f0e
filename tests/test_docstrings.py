"""Every exported name has a complete NumPy-style docstring, and its examples run."""

import doctest
import importlib
import inspect

import pytest
from numpydoc.validate import validate

PACKAGES = ("aerial", "hyperspectral", "io", "runs", "datasets")
EXPORTS = {
    f"lcr_tf.{package}.{name}": value
    for package in PACKAGES
    for module in [importlib.import_module(f"lcr_tf.{package}")]
    for name in module.__all__
    if inspect.isclass(value := getattr(module, name)) or inspect.isfunction(value)
}
# numpydoc's codes for a missing docstring, section, parameter, type or description.
REQUIRED_CHECKS = {
    *("GL06", "GL07", "GL08", "SS01"),
    *("PR01", "PR02", "PR03", "PR04", "PR07", "PR10"),
    *("RT01", "RT03", "YD01"),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_docstring_of_export_documents_every_parameter(name):
    assert [error for error in validate(name)["errors"] if error[0] in REQUIRED_CHECKS] == []


@pytest.mark.parametrize(
    "name", [name for name, value in EXPORTS.items() if ">>>" in (value.__doc__ or "")]
)
def test_docstring_example_gives_expected_output(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(EXPORTS[name].__doc__, {}, name, None, None)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(example).failed == 0

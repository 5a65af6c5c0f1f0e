"""Sphinx configuration of the API reference, which `make docs` builds from the docstrings."""

from lcr_tf import __version__

project = "lcr-tf"
release = __version__
extensions = ["sphinx.ext.autodoc", "numpydoc"]
default_role = "py:obj"
html_show_copyright = False
html_theme_options = {"page_width": "1100px", "sidebar_width": "300px"}
toc_object_entries_show_parents = "hide"

autodoc_default_options = {
    "members": True,
    # scikit-learn generates these, with links into its own manual.
    "exclude-members": "set_fit_request, set_predict_request, set_score_request",
}
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings give the types
numpydoc_show_class_members = False

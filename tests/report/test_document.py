import jinja2
import pandas as pd
import pytest

from lcr_tf.report.document import ClaimCheck, Section, Table, render_template, write_page


def test_write_page_markup_in_every_text_field_is_escaped(tmp_path):
    markup = '"><script>alert(1)</script>'
    table = Table(markup, pd.DataFrame({markup: [markup]}, index=[markup]))
    section = Section(markup, [markup], [table], [ClaimCheck(markup, "yes", markup)])
    write_page(tmp_path / "page.html", markup, [section], markup)
    html = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<script" not in html
    assert html.count("&lt;script&gt;") == 11


def test_render_template_missing_variable_raises(tmp_path):
    with pytest.raises(jinja2.UndefinedError, match="title"):
        render_template(tmp_path / "page.html", "page.html")

import pandas as pd

from lcr_tf.report.document import Table
from lcr_tf.report.latex import format_latex_table


def test_format_latex_table_special_characters_are_escaped():
    cells = pd.DataFrame({"a&b": ["5% ± 1"]}, [r"[\input{x}]"])
    latex = format_latex_table(Table("$x_1$", cells), ["#~^"])
    assert r"{[}\textbackslash{}input\{x\}{]} & 5\% $\pm$ 1 \\" in latex
    assert r" & a\&b \\" in latex
    assert r"\caption{\$x\_1\$}" in latex
    assert r"\#\textasciitilde{}\textasciicircum{}" in latex

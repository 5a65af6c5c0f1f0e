"""Formatting of a report table as a LaTeX float, with special characters escaped."""

from collections.abc import Iterable

from lcr_tf.report.document import Table

MAX_UNWRAPPED_LENGTH = 30  # characters; one longer cell gives all columns a fixed width

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    # LaTeX would parse a bracket or a star that follows \\ as an argument of it.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "–": "--",
        "\n": " ",
        "\r": " ",
    }
)


def format_latex_table(table: Table, notes: Iterable[str]) -> str:
    """Format a table as a LaTeX float that needs the booktabs and graphicx packages.

    Parameters
    ----------
    table : Table
        The caption and cells.
    notes : iterable of str
        Sentences printed below the table, such as its data set and seeds.

    Returns
    -------
    str
        A ``table`` environment, scaled to the line width.
    """
    cells = table.cells.astype(str)
    needs_wrapping = cells.map(len).to_numpy().max() > MAX_UNWRAPPED_LENGTH
    column_spec = cells.shape[1] * ("p{4cm}" if needs_wrapping else "r")
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table}",
        rf"\caption{{{_escape_text(table.caption)}}}",
        r"\resizebox{\linewidth}{!}{%",
        rf"\begin{{tabular}}{{l{column_spec}}}",
        r"\toprule",
        _format_row([cells.columns.name or "", *cells.columns]),
        r"\midrule",
        *map(_format_row, cells.itertuples()),
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\par\smallskip{{\footnotesize {_escape_text(' '.join(notes))}\par}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _format_row(cells: Iterable[object]) -> str:
    return " & ".join(map(_escape_text, cells)) + r" \\"


def _escape_text(text: object) -> str:
    return str(text).translate(_ESCAPES)

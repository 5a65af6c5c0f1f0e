"""Writing CSV in which no field is a spreadsheet formula."""

import re
from pathlib import Path

import pandas as pd

# Leading apostrophes match too, so that escaping is reversible.
_FORMULA_PATTERN = re.compile(r"'*(\s*[=+\-@]|[\t\r])")


def write_table(table: pd.DataFrame, path: Path, append: bool = False) -> None:
    """Write a table as UTF-8 CSV, escaping text that a spreadsheet would evaluate.

    `read_rows` and `read_written_table` remove the escapes.

    Parameters
    ----------
    table : pandas.DataFrame
        The table. Its index is not written.
    path : pathlib.Path
        The output file.
    append : bool, default False
        Whether to append the rows, with no header, instead of replacing the file.
    """
    escaped_table = table.rename(columns=escape_formula)
    for column, dtype in enumerate(escaped_table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            escaped_table.isetitem(column, escaped_table.iloc[:, column].map(escape_formula))
    escaped_table.to_csv(
        path,
        mode="a" if append else "w",
        header=not append,
        index=False,
        lineterminator="\n",
        errors="backslashreplace",
    )


def escape_formula(value: object) -> object:
    """Prefix an apostrophe to `value` if it is text that a spreadsheet would evaluate."""
    return f"'{value}" if isinstance(value, str) and _FORMULA_PATTERN.match(value) else value


def unescape_formula(field: str) -> str:
    """Remove from `field` the apostrophe that `escape_formula` added, if any."""
    return field[1:] if field.startswith("'") and _FORMULA_PATTERN.match(field) else field

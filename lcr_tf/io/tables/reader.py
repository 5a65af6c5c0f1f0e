"""Reading a rectangular table of text from CSV, TSV or xlsx, and parsing its numbers."""

import math
from collections import Counter
from collections.abc import Callable, Collection
from itertools import pairwise
from pathlib import Path

import pandas as pd

from lcr_tf.errors import InputError
from lcr_tf.io.files import wrap_read_errors
from lcr_tf.io.tables.rows import (
    DETECTION_ROW_COUNT,
    WORKBOOK_SUFFIXES,
    Row,
    check_field_count,
    read_raw_rows,
)
from lcr_tf.io.tables.writer import unescape_formula

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xls", ".ods", *WORKBOOK_SUFFIXES)

# What R, pandas, SQL and spreadsheets write for a missing value, in lower case.
MISSING_VALUE_MARKERS = {"", "na", "n/a", "#n/a", "nan", "null"}

type HeaderPredicate = Callable[[list[str], list[str]], bool]


def read_rows(path: Path, is_header: HeaderPredicate = lambda *_: False) -> list[Row]:
    """Read a table as text, without its empty rows, empty columns and title rows.

    Parameters
    ----------
    path : pathlib.Path
        An xlsx workbook, or UTF-8 text that is delimited by tabs, semicolons, bars, commas or
        spaces.
    is_header : callable, optional
        Takes the fields of a row and of the next row, and returns whether the first is the
        header. Rows above the header, and repetitions of it, are dropped. If no row matches,
        leading rows that are much narrower than the others are dropped as a title.

    Returns
    -------
    list of Row
        At least one row, starting with the header if there is one. All have the same length.

    Raises
    ------
    InputError
        If the file is missing, empty, malformed or over a size limit.
    """

    def find_header_index(rows: list[Row]) -> int | None:
        for index, (row, next_row) in enumerate(pairwise(rows[:DETECTION_ROW_COUNT])):
            if is_header(row.fields, next_row.fields):
                return index
        return None

    with wrap_read_errors(path, "a table (CSV, TSV or xlsx)"):
        rows = read_raw_rows(path, lambda rows: find_header_index(rows) is not None)
    if not rows:
        raise InputError(f"{path} is empty.")
    if (header_index := find_header_index(rows)) is None:
        rows = _drop_title_rows(rows)
    else:  # concatenated files repeat their header
        header = rows[header_index]
        rows = [header, *(row for row in rows[header_index:] if row.fields != header.fields)]
    columns = sorted({column for row in rows for column, field in enumerate(row.fields) if field})
    check_field_count(path, len(rows) * len(columns))
    return [
        Row(
            line,
            [unescape_formula(fields[index]) if index < len(fields) else "" for index in columns],
        )
        for line, fields in rows
    ]


def select_columns(rows: list[Row], columns: list[int]) -> list[Row]:
    """Return `rows` with only the fields at the 0-based indices `columns`, in that order."""
    if columns == list(range(len(rows[0].fields))):
        return rows
    return [Row(line, [fields[column] for column in columns]) for line, fields in rows]


def is_index_column(rows: list[Row], column: int) -> bool:
    """Return whether `column` is a pandas or R index: no name, and distinct integers."""
    name, *fields = (row.fields[column] for row in rows)
    is_unnamed = name in ("", "Unnamed: 0")
    return is_unnamed and all(map(str.isdecimal, fields)) and len(set(fields)) == len(fields)


def parse_number(text: str) -> float | None:
    """Parse a number with a decimal point or comma. Return None for any other `text`."""
    if "_" in text:  # float("1_2") is 12
        return None
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def parse_number_or_nan(text: str) -> float | None:
    """Parse `text` as `parse_number` does, but return NaN for `MISSING_VALUE_MARKERS`."""
    return math.nan if text.lower() in MISSING_VALUE_MARKERS else parse_number(text)


def read_written_table(path: Path, text_columns: Collection[str]) -> pd.DataFrame:
    """Read a CSV file that `write_table` wrote.

    Parameters
    ----------
    path : pathlib.Path
        The file.
    text_columns : collection of str
        The columns to read as text, so that "007" is unchanged. Their formula escapes are
        removed. The table need not have all of them.

    Returns
    -------
    pandas.DataFrame
        The table, with a default index. Only empty fields are missing values.
    """
    with wrap_read_errors(path, "a table of results"):
        # `write_table` writes a missing value as an empty field, so "NA" is always a name.
        converters = dict.fromkeys(text_columns, unescape_formula)
        return pd.read_csv(path, converters=converters, keep_default_na=False, na_values=[""])


def _drop_title_rows(rows: list[Row]) -> list[Row]:
    """Drop the leading rows that have too few non-empty fields to be the header."""
    widths = [sum(map(bool, row.fields)) for row in rows[:DETECTION_ROW_COUNT]]
    modal_width = Counter(widths).most_common(1)[0][0]
    if sum(width > 1 for width in widths) < 2:
        return rows
    for index, (row, width) in enumerate(zip(rows, widths, strict=False)):
        # A header may have an empty field above the row names, or lack a few names by mistake.
        if width + (not row.fields[0]) >= max(modal_width, 2) or width > max(modal_width / 2, 2):
            return rows[index:]
    return rows

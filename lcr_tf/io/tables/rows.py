"""Splitting a delimited text file or a workbook into rows of text fields."""

import csv
import io
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from lcr_tf.errors import InputError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
# Memory limits: a table is held as Python strings.
MAX_TABLE_BYTES = 512 * 2**20
MAX_FIELD_COUNT = 250_000_000
DETECTION_ROW_COUNT = 200  # the leading rows from which the header and delimiter are detected

# The first wins a tie, so that semicolons are preferred to the decimal commas between them.
_DELIMITERS = "\t;|, "
# Appended as the last line. It is parsed as a row only if every quote before it is closed.
_END_SENTINEL = "\x03"


class Row(NamedTuple):
    """One non-empty row of a table.

    Attributes
    ----------
    line : int
        The 1-based line of the file, or row of the sheet, on which it starts.
    fields : list of str
        Its fields, without surrounding whitespace.
    """

    line: int
    fields: list[str]


def read_raw_rows(path: Path, has_header: Callable[[list[Row]], bool]) -> list[Row]:
    """Read the non-empty rows of a table, including any title above its header.

    Parameters
    ----------
    path : pathlib.Path
        A workbook if its suffix is in `WORKBOOK_SUFFIXES`, and otherwise delimited UTF-8 text.
    has_header : callable
        Returns whether a list of rows contains the expected header. It selects the sheet of a
        workbook, or the delimiter of a text file.

    Returns
    -------
    list of Row
        The rows, which may differ in length.

    Raises
    ------
    InputError
        If the format is unsupported, a size limit is exceeded, a quote is not closed, or several
        sheets match equally well.
    """
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path} is in the unsupported format {suffix}. Save it as xlsx or CSV.")
    if suffix in WORKBOOK_SUFFIXES:
        return _read_workbook_rows(path, has_header)
    _check_byte_count(path, path.stat().st_size)
    return _read_text_rows(path, has_header)


def check_field_count(path: Path, field_count: int) -> None:
    """Raise `InputError` if the table at `path` has more than `MAX_FIELD_COUNT` fields."""
    if field_count > MAX_FIELD_COUNT:
        raise InputError(
            f"{path} has at least {field_count:,} fields, over the limit for tables, "
            f"{MAX_FIELD_COUNT:,}. Split it."
        )


def _check_byte_count(path: Path, byte_count: int) -> None:
    if byte_count > MAX_TABLE_BYTES:
        raise InputError(
            f"{path} holds {byte_count / 2**20:,.1f} MiB, over the limit for tables, "
            f"{MAX_TABLE_BYTES >> 20} MiB. Split it."
        )


def _build_nonempty_rows(records: Iterable[tuple[int, Iterable[str]]]) -> list[Row]:
    rows = (Row(line, list(map(_clean_field, fields))) for line, fields in records)
    return [row for row in rows if any(row.fields)]


def _clean_field(field: str) -> str:
    """Remove invisible characters, which would make identical-looking names compare unequal."""
    if not field.isascii():
        field = field.replace("\xa0", " ").replace("\u200b", "").replace("\ufeff", "")
    return field.replace("\0", "").strip()


def _read_workbook_rows(path: Path, has_header: Callable[[list[Row]], bool]) -> list[Row]:
    import openpyxl  # slow to import

    with zipfile.ZipFile(path) as archive:
        _check_byte_count(path, sum(member.file_size for member in archive.infolist()))
    rows_by_sheet, field_count = {}, 0
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as workbook:
        for sheet in (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"):
            sheet.reset_dimensions()  # else one distant formatted cell pads every row up to it
            sheet_rows = []
            for line, cells in enumerate(sheet.iter_rows(), 1):
                field_count += 1 + len(cells)
                check_field_count(path, field_count)
                sheet_rows += _build_nonempty_rows([(line, map(_format_cell, cells))])
            rows_by_sheet[sheet.title] = sheet_rows
    # Prefer a sheet with the expected header, then one with several columns, then any content.
    scores = {
        title: (has_header(rows), any(sum(map(bool, row.fields)) > 1 for row in rows), bool(rows))
        for title, rows in rows_by_sheet.items()
    }
    best_titles = [title for title, score in scores.items() if score == max(scores.values())]
    if len(best_titles) > 1 and rows_by_sheet[best_titles[0]]:
        raise InputError(
            f"{path} has tables on several sheets ({', '.join(best_titles)}). "
            "Save the intended sheet as a separate file."
        )
    return rows_by_sheet[best_titles[0]]


def _format_cell(cell: Any) -> str:
    """Convert a workbook cell to text, keeping displayed zeros: 7 in the format 000 is "007"."""
    if type(value := cell.value) is int and not cell.number_format.strip("0"):
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)


def _read_text_rows(path: Path, has_header: Callable[[list[Row]], bool]) -> list[Row]:
    text = path.read_text(encoding="utf-8-sig")
    leading_text = "\n".join(text.split("\n", DETECTION_ROW_COUNT)[:DETECTION_ROW_COUNT])

    def score_delimiter(delimiter: str) -> tuple[bool, float]:
        try:
            rows = _parse_rows(leading_text, delimiter)
        except ValueError:  # with the wrong delimiter, a long line is one oversized field
            return False, -1
        widths = [len(row.fields) for row in rows if len(row.fields) > 1]
        consistency = len(widths) + max(Counter(widths).values(), default=0)
        # Names contain spaces too, so a space must score twice as high as any other delimiter.
        return (has_header(rows), consistency) if delimiter != " " else (False, consistency / 2)

    rows = _parse_rows(f"{text}\n{_END_SENTINEL}", max(_DELIMITERS, key=score_delimiter))
    if rows[-1].fields != [_END_SENTINEL]:
        raise InputError(f'{path}, line {rows[-1].line}: a " opens and is never closed. Remove it.')
    return rows[:-1]


def _parse_rows(text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    start_lines = iter(lambda: reader.line_num + 1, None)  # a quoted field may span several lines
    try:
        return _build_nonempty_rows(zip(start_lines, reader, strict=False))
    except csv.Error:
        raise ValueError(f'a field extends to line {reader.line_num}: is a " left open?') from None

import math
import zipfile

import openpyxl
import pytest

from lcr_tf.errors import InputError
from lcr_tf.io.tables.reader import parse_number, parse_number_or_nan, read_rows


def is_image_header(fields, next_fields):
    return "image" in fields


@pytest.fixture
def workbook():
    """A sheet of notes, a hidden table and a visible table."""
    workbook = openpyxl.Workbook()
    workbook.active.append(["About", "this survey"])
    workbook.active.append(["Year", 2024])
    for state in ("hidden", "visible"):
        sheet = workbook.create_sheet()
        sheet.sheet_state = state
        for row in (["image", "water"], [7, 0.5], ["NA", True]):
            sheet.append(row)
        sheet["A2"].number_format = "000"
    return workbook


def test_read_rows_title_and_empty_lines_keep_line_numbers(tmp_path):
    (path := tmp_path / "table.csv").write_text('Survey\n\nid;;value\n"a\nb";;1,5\nc;;2\nd\n')
    assert read_rows(path) == [
        (3, ["id", "value"]),
        (4, ["a\nb", "1,5"]),
        (6, ["c", "2"]),
        (7, ["d", ""]),
    ]


def test_read_rows_line_longer_than_csv_field_limit_is_split(tmp_path):
    (path := tmp_path / "table.csv").write_text(",".join(["0.123456789"] * 12_000))
    assert read_rows(path) == [(1, ["0.123456789"] * 12_000)]


def test_read_rows_workbook_returns_displayed_values_of_visible_table(tmp_path, workbook):
    # Padded up to this cell, the sheet would have 16 billion fields.
    workbook.worksheets[-1]["XFD1000000"].number_format = "0"
    workbook.save(path := tmp_path / "table.xlsx")
    assert read_rows(path, is_image_header) == [
        (1, ["image", "water"]),
        (2, ["007", "0.5"]),
        (3, ["NA", "True"]),
    ]


def test_read_rows_two_matching_sheets_raises(tmp_path, workbook):
    workbook.copy_worksheet(workbook.worksheets[-1])
    workbook.save(path := tmp_path / "table.xlsx")
    with pytest.raises(InputError, match="several sheets"):
        read_rows(path, is_image_header)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        pytest.param("t.csv", "", "is empty", id="empty"),
        pytest.param("t.ods", "", r"unsupported format \.ods", id="ods"),
        pytest.param("t.csv", 'a,b\nx,"a\ny,b\nz,c\n', 'line 2: a " opens', id="open quote"),
        pytest.param("t.csv", 'a,b\nx,"a\n' + "y,b\n" * 40_000, '" left open', id="long quote"),
        pytest.param(
            "t.csv", "a,b\n" + "x,a\n" * 20_000 + "y" + ",a" * 20_000, "fields, over", id="wide row"
        ),
    ],
)
def test_read_rows_invalid_file_names_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_rows(tmp_path / name)


def test_read_rows_text_over_byte_limit_raises(tmp_path):
    with (path := tmp_path / "table.csv").open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(InputError, match=r"1,024\.0 MiB, over the limit"):
        read_rows(path)


def test_read_rows_workbook_over_uncompressed_byte_limit_raises(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "table.xlsx", "w") as archive:
        archive.writestr("xl/sheet1.xml", "")
        archive.filelist[0].file_size = 2**30
    with pytest.raises(InputError, match="over the limit"):
        read_rows(path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1,5", 1.5), ("\N{MINUS SIGN}2e1", -20), ("1_2", None), ("1,234.5", None), ("NA", None)],
)
def test_parse_number_spellings_return_value_or_none(text, expected):
    assert parse_number(text) == expected


@pytest.mark.parametrize("text", ["", "NA", "#N/A", "null"])
def test_parse_number_or_nan_missing_marker_returns_nan(text):
    assert math.isnan(parse_number_or_nan(text))

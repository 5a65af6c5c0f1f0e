"""Spectra in a CSV file or a spreadsheet, with a row per pixel and a column per band."""

import logging
import re
from pathlib import Path

import numpy as np

from lcr_tf.errors import InputError, format_truncated_list
from lcr_tf.io.raster.cube import Cube
from lcr_tf.io.tables.reader import is_index_column, parse_number_or_nan, read_rows, select_columns
from lcr_tf.io.tables.rows import Row

_COMMA_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+")
_POINT_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(\.\d{3})+")
_THREE_DIGIT_INTEGER = re.compile(r"-?[1-9]\d\d")
_TOTAL_ROW_NAME = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
# A class column that is read as a band would leak the labels into the features.
_METADATA_COLUMN_NAME = re.compile(
    r"(.*[ _-])?(id|name)|index|pixel|sample|(class|label)(es|s)?|target|truth|gt"
    r"|row|col(umn)?|x|y|lat(itude)?|lon(gitude)?|(note|comment|remark)s?",
    re.IGNORECASE,
)
# A heuristic: a spectrum with fewer bands may well be strictly increasing.
_MIN_NUMERIC_HEADER_LENGTH = 8

log = logging.getLogger(__name__)


def read_cube(path: Path, variable: str | None = None) -> Cube:
    """Read a table of spectra into memory.

    Parameters
    ----------
    path : pathlib.Path
        A CSV file or a spreadsheet, with an optional header of band names or wavelengths.
        Columns with names such as ``id``, ``class`` or ``x`` are skipped.
    variable : str, optional
        Ignored.

    Returns
    -------
    Cube
        A `SpectraTable` of float64 values, with NaN where a value is missing.

    Raises
    ------
    InputError
        If the table has no spectrum, ends with totals, or has an invalid or ambiguous number.
    """
    rows = _select_spectra(path, read_rows(path))
    _check_thousands_separator(path, rows)
    spectra = np.empty((len(rows), len(rows[0].fields)))
    for spectrum, (line, fields) in zip(spectra, rows, strict=True):
        numbers = list(map(parse_number_or_nan, fields))
        if None in numbers:
            raise InputError(
                f"{path}, line {line}: {fields[numbers.index(None)]!r} is not a number. "
                "A table of spectra has one row per pixel and one column per band."
            )
        spectrum[:] = numbers
    return Cube.from_array(spectra, path)


def _select_spectra(path: Path, rows: list[Row]) -> list[Row]:
    """Return `rows` without the header and the metadata columns."""
    header = rows[0].fields
    metadata_columns = [
        column for column, name in enumerate(header) if _METADATA_COLUMN_NAME.fullmatch(name)
    ]
    if is_index_column(rows, 0):
        metadata_columns.insert(0, 0)
    elif not header[0]:
        raise InputError(f"{path}: the first column has no name. If it names the rows, drop it.")
    if metadata_columns or None in map(parse_number_or_nan, header) or _has_numeric_header(rows):
        rows = rows[1:]
    if not rows:
        raise InputError(f"{path} has no spectrum: it begins with {header[0][:48]!r}.")
    last_line, (last_row_name, *_) = rows[-1]
    if _TOTAL_ROW_NAME.fullmatch(last_row_name):
        raise InputError(
            f"{path}, line {last_line}: the row {last_row_name!r} seems to have column totals, "
            "not a spectrum. Remove it."
        )
    if not metadata_columns:
        return rows
    skipped_names = format_truncated_list(header[column] for column in metadata_columns)
    log.info("%s: skipping the columns that are not bands: %s.", path, skipped_names)
    band_columns = [column for column in range(len(header)) if column not in metadata_columns]
    return select_columns(rows, band_columns)


def _has_numeric_header(rows: list[Row]) -> bool:
    """Return whether the first row increases strictly, like wavelengths, and the second not."""
    numbers = np.array([list(map(parse_number_or_nan, row.fields)) for row in rows[:2]], float)
    is_increasing = np.diff(numbers) > 0
    is_long_enough = numbers.shape[1] >= _MIN_NUMERIC_HEADER_LENGTH
    return is_long_enough and bool(is_increasing[0].all()) and not is_increasing[1:].all()


def _check_thousands_separator(path: Path, rows: list[Row]) -> None:
    """Reject a table in which every comma, or every point, may be a thousands separator."""

    def is_always_grouping(separator: str, pattern: re.Pattern[str]) -> bool:
        return all(
            pattern.fullmatch(field) for row in rows for field in row.fields if separator in field
        )

    ambiguous_fields: list[str] = []
    if is_always_grouping(",", _COMMA_THOUSANDS):
        ambiguous_fields += [field for row in rows for field in row.fields if "," in field]
    if is_always_grouping(".", _POINT_THOUSANDS):
        # Three decimals are common, so also require a band that mixes forms like 1.200 and 980.
        for column in zip(*(row.fields for row in rows), strict=True):
            if any(map(_THREE_DIGIT_INTEGER.fullmatch, column)):
                ambiguous_fields += [field for field in column if "." in field]
    if ambiguous_fields:
        raise InputError(
            f"{path}: the separator in {ambiguous_fields[0]!r} may mark thousands or decimals. "
            "Save the numbers with a decimal point and no thousands separator."
        )

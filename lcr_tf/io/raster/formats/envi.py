"""Parsing and validation of ENVI headers.

GDAL reads the pixels, but it silently substitutes a default for any field that it cannot parse.
"""

import io
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import rasterio

from lcr_tf.errors import InputError
from lcr_tf.io.files import read_leading_bytes, wrap_read_errors
from lcr_tf.io.tables.reader import parse_number

MAX_HEADER_BYTES = 16 * 2**20  # a memory limit

_DATA_SUFFIXES = ("", ".bil", ".bin", ".bip", ".bsq", ".cube", ".dat", ".hyspex", ".img", ".raw")
_FIELD_PATTERN = re.compile(r"^[ \t]*([^\s=;][^=\n]*)=[ \t]*(\{[^}]*|[^\n;]*)", re.MULTILINE)
# Forms that GDAL misreads, each with its replacement.
_NORMALIZATIONS = {
    r"\A\ufeff?\s*ENVI": "ENVI",
    r"\r(?!\n)": "\n",
    r"\t": " ",
    r"\brotation *= *": "rotation=",
}
# By the value of the field "data type".
_DTYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}


@dataclass(frozen=True)
class EnviHeader:
    """Hold a parsed ENVI header.

    Attributes
    ----------
    path : pathlib.Path
        The header file.
    data_path : pathlib.Path
        The file of pixel values.
    fields : dict of str to str
        The values without their braces, by lower-case field name.
    normalized_text : str or None
        The text that GDAL receives instead of the header file. None if the file needs no change.
    """

    path: Path
    data_path: Path
    fields: dict[str, str]
    normalized_text: str | None

    @classmethod
    def from_path(cls, path: Path) -> Self:
        """Read the header of an ENVI raster.

        Parameters
        ----------
        path : pathlib.Path
            The header file or the data file.

        Returns
        -------
        EnviHeader
            The parsed header. `open_data` validates its fields.

        Raises
        ------
        InputError
            If the other file of the pair is missing, or the header does not begin with ``ENVI``.
        """
        is_header = path.suffix.lower() == ".hdr"
        header_path = path if is_header else _find_header_file(path)
        with (
            wrap_read_errors(header_path, "an ENVI header") as leading_bytes,
            header_path.open("rb") as file,
        ):
            text = original_text = file.read(MAX_HEADER_BYTES).decode(errors="replace")
        for pattern, replacement in _NORMALIZATIONS.items():
            text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
        if not text.startswith("ENVI"):
            raise InputError(
                f"{header_path} begins with {leading_bytes!r}. Save the header as plain text "
                "that begins with ENVI."
            )
        fields = {
            " ".join(name.lower().split()): value.lstrip("{").strip()
            for name, value in _FIELD_PATTERN.findall(text)
        }
        data_path = _find_data_file(header_path) if is_header else path
        return cls(header_path, data_path, fields, None if text == original_text else text)

    def open_data(self) -> rasterio.DatasetReader:
        """Validate the header, and open the data file with GDAL.

        Returns
        -------
        rasterio.DatasetReader
            The open raster, which the caller must close.

        Raises
        ------
        InputError
            If a field is invalid, the size of the data file does not match the header, or GDAL
            would use another header.
        """
        self._check_data_size(*self.parse_data_extent())
        interleave = self.fields.get("interleave", "").lower()
        if self._parse_integer("bands") > 1 and interleave not in ("bsq", "bil", "bip"):
            raise InputError(
                f"{self.path}: 'interleave' must be bsq, bil or bip, got {interleave!r}. Set it "
                "to the layout of the data."
            )
        self._parse_integer("byte order", default=0, choices=(0, 1))
        preferred_header = _find_header_file(self.data_path)
        if preferred_header.name.lower() != self.path.name.lower():
            raise InputError(
                f"{self.data_path} has two headers, {preferred_header} and {self.path}. Remove one."
            )
        opener = self._open_for_gdal if self.normalized_text else None
        return rasterio.open(self.data_path, driver="ENVI", opener=opener)

    def parse_data_extent(self) -> tuple[int, int]:
        """Return the offset and the size of the pixel values in the data file, in bytes."""
        shape = [self._parse_integer(name) for name in ("bands", "lines", "samples")]
        dtype = np.dtype(_DTYPES[self._parse_integer("data type", choices=_DTYPES)])
        return self._parse_integer("header offset", default=0), math.prod(shape) * dtype.itemsize

    def parse_numbers(self, name: str) -> list[float | None]:
        """Return the items of the field `name`, if any, with None for one that is no number."""
        return list(map(parse_number, self.fields.get(name, "").replace(",", " ").split()))

    def parse_bad_bands(self) -> tuple[int, ...]:
        """Parse the bad band list, the field ``bbl``.

        Returns
        -------
        tuple of int
            The zero-based indices of the bands whose entry is 0.

        Raises
        ------
        InputError
            If the list is present and does not have one number per band.
        """
        flags, band_count = self.parse_numbers("bbl"), self._parse_integer("bands")
        if flags and (len(flags) != band_count or None in flags):
            raise InputError(
                f"{self.path}: 'bbl' must have a 0 or 1 for each of the {band_count} bands, and "
                f"has {len(flags)} entries. Correct it, or remove it and use `drop_bands`."
            )
        return tuple(band for band, flag in enumerate(flags) if flag == 0)

    def _open_for_gdal(self, name: str, mode: str = "rb") -> IO[Any]:
        """Open the file `name`, with `normalized_text` as the content of the header."""
        if self.normalized_text and Path(name).name.lower() == self.path.name.lower():
            return io.BytesIO(self.normalized_text.encode())
        return Path(name).open(mode)

    def _parse_integer(
        self, name: str, default: int | None = None, choices: Collection[int] = ()
    ) -> int:
        text = self.fields.get(name) or str(default)
        if not text.isdecimal() or (choices and int(text) not in choices):
            expected = f"one of {', '.join(map(str, choices))}" if choices else "an integer >= 0"
            raise InputError(
                f"{self.path}: {name!r} must be {expected}, got {self.fields.get(name, '')!r}."
            )
        return int(text)

    def _check_data_size(self, offset: int, expected_bytes: int) -> None:
        if self._parse_integer("file compression", default=0):
            raise InputError(
                f"{self.data_path} is compressed. Decompress it, and set 'file compression = 0'."
            )
        with wrap_read_errors(self.data_path, "ENVI data") as leading_bytes:
            available_bytes = self.data_path.stat().st_size - offset
        mismatch = (
            f"{self.data_path} has {available_bytes + offset:,} bytes, but its header describes "
            f"{expected_bytes + offset:,}."
        )
        if available_bytes < expected_bytes:
            raise InputError(
                f"{mismatch} It is truncated: copy it again. It begins with {leading_bytes!r}."
            )
        # Trailing bytes are harmless, but an exact multiple indicates a wrong field.
        if available_bytes > expected_bytes > 0 and available_bytes % expected_bytes == 0:
            raise InputError(f"{mismatch} Check 'data type', 'bands' and 'lines' in {self.path}.")


def list_data_files(header_path: Path) -> list[Path]:
    """Return the files that cannot be read without an ENVI header.

    Parameters
    ----------
    header_path : pathlib.Path
        The header, which need not be valid.

    Returns
    -------
    list of pathlib.Path
        The files of its stem that have no header of their own, and have either a usual suffix or
        the size that it describes.
    """
    stem = header_path.stem.lower()
    return [
        path
        for path in header_path.parent.iterdir()
        if stem in (path.name.lower(), path.stem.lower())
        and path != header_path
        and path.is_file()
        and _find_header_file(path) == header_path
        and (path.name.lower().removeprefix(stem) in _DATA_SUFFIXES or _has_described_size(path))
    ]


def _has_described_size(data_path: Path) -> bool:
    try:
        return data_path.stat().st_size == sum(EnviHeader.from_path(data_path).parse_data_extent())
    except InputError:
        return False


def _find_sibling_files(path: Path, names: list[str]) -> list[Path]:
    """Return the files in the directory of `path` whose lower-case name is in `names`, in order."""
    matches = [file for file in path.parent.iterdir() if file.name.lower() in names]
    return sorted(filter(Path.is_file, matches), key=lambda file: names.index(file.name.lower()))


def _find_header_file(data_path: Path) -> Path:
    names = [f"{data_path.name.lower()}.hdr", f"{data_path.stem.lower()}.hdr"]
    if not (matches := _find_sibling_files(data_path, names)):
        raise InputError(
            f"{data_path} has an unknown suffix, and no ENVI header {data_path.stem}.hdr beside "
            f"it. It begins with {read_leading_bytes(data_path)!r}. Add its header, or save it as "
            "a GeoTIFF."
        )
    return matches[0]


def _find_data_file(header_path: Path) -> Path:
    names = [header_path.stem.lower() + suffix for suffix in _DATA_SUFFIXES]
    if len(matches := _find_sibling_files(header_path, names)) != 1:
        raise InputError(
            f"{header_path} has {len(matches) or 'no'} data files beside it. "
            "Give the path of its data file, such as the .img or .dat."
        )
    return matches[0]

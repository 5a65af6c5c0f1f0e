"""Writing a class map or a confidence map, in the format that its suffix selects."""

import io
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import scipy.io

from lcr_tf.errors import InputError
from lcr_tf.io.class_maps.legend import Legend
from lcr_tf.io.ground_truth.model import Colour
from lcr_tf.io.raster.cube import ARRAY_SUFFIXES, Cube
from lcr_tf.io.raster.formats.gdal import DRIVER_BY_SUFFIX, create_raster

_TIFF_OPTIONS = {"compress": "deflate", "tiled": True, "bigtiff": "if_safer"}
_MATLAB_HEADER_TEXT = b"MATLAB 5.0 MAT-file, written by lcr-tf".ljust(116)
_ENVI_REPLACEMENTS = str.maketrans(",{}=", ";()-")  # a header cannot escape these characters


def check_map_format(path: Path, cube: Cube, legend: Legend | None = None) -> None:
    """Check that the format of a path can store a class map.

    Parameters
    ----------
    path : pathlib.Path
        The output file.
    cube : Cube
        The cube to be mapped.
    legend : Legend, optional
        The classes of the map, if they are known already.

    Raises
    ------
    InputError
        If the suffix is not in ``cube.map_suffixes``, or a PNG cannot store the class codes.
    """
    if path.suffix.lower() not in cube.map_suffixes:
        raise InputError(
            f"`out` must end in one of {', '.join(cube.map_suffixes)} for a {cube.type_name}, "
            f"got {path}."
        )
    if legend and legend.dtype is np.int32 and path.suffix.lower() == ".png":
        raise InputError(
            f"A PNG stores class codes from 0 to 65,534, got {min(legend.codes):,} to "
            f"{max(legend.codes):,}. Use a .tif for `out`."
        )


def list_map_files(path: Path) -> list[Path]:
    """List the data file of the map at `path` and, for ENVI, its header."""
    return [path.with_suffix(".img"), path] if path.suffix.lower() == ".hdr" else [path]


def write_map(path: Path, values: np.ndarray, cube: Cube, legend: Legend | None = None) -> None:
    """Write a class map or a confidence map.

    Parameters
    ----------
    path : pathlib.Path
        The output file, with a suffix in ``cube.map_suffixes``. A raster may also get an .aux.xml
        file, and the values of an ENVI .hdr go to an .img file.
    values : numpy.ndarray of shape ``cube.pixel_shape``
        Class codes or, without `legend`, confidences with NaN for no-data.
    cube : Cube
        The mapped cube. A raster gets its georeference or its control points.
    legend : Legend, optional
        The classes. A raster stores their names and colours as far as its format can.

    Raises
    ------
    OSError
        If the file could not be written completely.
    """
    if path.suffix.lower() in ARRAY_SUFFIXES:
        _write_array(path, values, "classes" if legend else "confidence")
    else:
        _write_raster(path, values, cube, legend)


def _write_array(path: Path, values: np.ndarray, matlab_variable: str) -> None:
    # NumPy does not report a full disk in the last block of a real file.
    with io.BytesIO() as buffer:
        if path.suffix.lower() == ".npy":
            np.save(buffer, values, allow_pickle=False)
        else:
            scipy.io.savemat(
                buffer, {matlab_variable: values}, oned_as="column", do_compression=True
            )
            buffer.seek(0)  # replace SciPy's timestamp, so that equal maps are equal files
            buffer.write(_MATLAB_HEADER_TEXT)
        path.write_bytes(buffer.getvalue())


def _write_raster(path: Path, values: np.ndarray, cube: Cube, legend: Legend | None) -> None:
    data_path, driver = list_map_files(path)[0], DRIVER_BY_SUFFIX.get(path.suffix.lower(), "ENVI")
    description = "class" if legend else "confidence"
    profile = _get_georeference_profile(cube) | (_TIFF_OPTIONS if driver == "GTiff" else {})
    profile |= {"dtype": values.dtype, "nodata": legend.unclassified_code if legend else np.nan}
    profile |= {"height": values.shape[0], "width": values.shape[1], "count": 1}
    palette_dtypes = (np.uint8, np.uint16) if driver == "GTiff" else (np.uint8,)
    with create_raster(data_path, driver, lambda: [values], **profile) as raster:
        raster.set_band_description(1, description)
        if legend and values.dtype in palette_dtypes:
            palette = dict(zip(legend.codes, legend.colours, strict=True))
            raster.write_colormap(1, palette | {legend.unclassified_code: (255, 255, 255, 0)})
        if legend and driver == "GTiff":  # keeps the names if the .aux.xml file is lost
            classes = zip(legend.codes, legend.names, strict=True)
            raster.update_tags(1, **{f"CLASS_{code}": name for code, name in classes})
    categories = _list_categories(legend) if legend and legend.dtype is not np.int32 else []
    if categories:
        _write_category_names(Path(f"{data_path}.aux.xml"), [name for name, _ in categories])
    if driver == "ENVI":
        data_path.with_suffix(".hdr").replace(path)  # GDAL writes the suffix in lower case
        _update_envi_header(path, description, categories)


def _get_georeference_profile(cube: Cube) -> dict[str, Any]:
    if cube.georeference:
        return {"crs": cube.georeference.crs, "transform": cube.georeference.transform}
    return dict(zip(("gcps", "crs"), cube.control_points or (), strict=False))


def _list_categories(legend: Legend) -> list[tuple[str, Colour]]:
    """List a name and a colour for each value from 0 to the largest code, as GDAL and ENVI do."""
    categories = [("Unclassified", (0, 0, 0)), *[("", (0, 0, 0))] * max(legend.codes)]
    for code, name, colour in zip(legend.codes, legend.names, legend.colours, strict=True):
        categories[code] = " ".join(re.sub(r"[\x00-\x1f]", " ", name).split()), colour
    return categories


def _write_category_names(sidecar: Path, names: list[str]) -> None:
    """Add `names` to an .aux.xml file, for QGIS and ArcGIS. rasterio has no call for this."""
    if sidecar.exists():
        root = ElementTree.parse(sidecar).getroot()
    else:
        root = ElementTree.Element("PAMDataset")
    if (band := root.find("PAMRasterBand")) is None:
        band = ElementTree.SubElement(root, "PAMRasterBand", band="1")
    category_names = ElementTree.SubElement(band, "CategoryNames")
    for name in names:
        ElementTree.SubElement(category_names, "Category").text = name
    ElementTree.ElementTree(root).write(sidecar, encoding="utf-8")


def _update_envi_header(path: Path, description: str, categories: list[tuple[str, Colour]]) -> None:
    text = path.read_text(encoding="utf-8")
    # GDAL's description is the path of the file, which may be a temporary one.
    text = re.sub(
        r"description = \{.*?\}\n", f"description = {{{description}}}\n", text, count=1, flags=re.S
    )
    if categories:
        names = ",\n".join(name.translate(_ENVI_REPLACEMENTS) or "Unused" for name, _ in categories)
        colours = ",\n".join(", ".join(map(str, colour)) for _, colour in categories)
        text = text.replace("ENVI Standard", "ENVI Classification")
        text += f"classes = {len(categories)}\nclass names = {{\n{names}}}\n"
        text += f"class lookup = {{\n{colours}}}\n"
    path.write_text(text, encoding="utf-8")

"""The class names and colours that a raster stores."""

from pathlib import Path
from xml.etree import ElementTree

from rasterio.enums import ColorInterp

from lcr_tf.io.ground_truth.model import Colour
from lcr_tf.io.raster.formats.envi import EnviHeader
from lcr_tf.io.raster.formats.gdal import open_raster, resolve_disk_path


def read_categories(path: Path, codes: list[int]) -> tuple[dict[int, str], dict[int, Colour]]:
    """Read the names and the colours of class codes from a raster.

    Parameters
    ----------
    path : pathlib.Path
        A raster of class codes.
    codes : list of int
        The distinct codes to look up.

    Returns
    -------
    names : dict of int to str
        From the .aux.xml file, or else from an ENVI header. Empty if two codes would have the
        same name.
    colours : dict of int to tuple of int
        (red, green, blue) from the colour table. Empty unless each code has a different colour,
        and not all are grey.
    """
    with open_raster(path) as raster:
        palette = raster.colormap(1) if raster.colorinterp[0] == ColorInterp.palette else {}
        envi_fields = EnviHeader.from_path(path).fields if raster.driver == "ENVI" else {}
        sidecar = resolve_disk_path(f"{raster.name}.aux.xml")
    all_names = envi_fields.get("class names", "").split(",")
    # rasterio has no call that reads category names.
    if sidecar.exists() and (categories := ElementTree.parse(sidecar).findall(".//Category")):
        all_names = [category.text or "" for category in categories]
    names = {
        code: name
        for code in codes
        if 0 <= code < len(all_names) and (name := all_names[code].strip())
    }
    colours = {code: palette[code][:3] for code in codes if code in palette}
    is_greyscale = all(len(set(colour)) == 1 for colour in colours.values())
    return (
        names if len({names.get(code, str(code)) for code in codes}) == len(codes) else {},
        colours if len(set(colours.values())) == len(codes) and not is_greyscale else {},
    )

"""The files that a GIS reads together with a raster, and that must be renamed with it."""

from collections.abc import Collection
from pathlib import Path

from lcr_tf.io.raster.formats.envi import list_data_files

# Appended to the raster's name: statistics and class names, overviews, a mask, an ENVI header.
_APPENDED_SUFFIXES = (".aux.xml", ".ovr", ".msk", ".hdr")
# In place of the raster's suffix: its world file.
_WORLD_FILE_SUFFIXES = {
    ".tif": (".tfw", ".tifw", ".wld"),
    ".tiff": (".tfw", ".tiffw", ".wld"),
    ".png": (".pgw", ".pngw", ".wld"),
}


def list_sidecar_files(paths: Collection[Path]) -> set[Path]:
    """Return the existing sidecar files of `paths`, and the data file of each ENVI header."""
    headers = (path for path in paths if path.suffix.lower() == ".hdr")
    data_files = {file for header in headers for file in list_data_files(header)}
    return data_files | {
        sidecar
        for path in (*paths, *data_files)
        for sidecar in (
            *(path.with_name(path.name + suffix) for suffix in _APPENDED_SUFFIXES),
            *map(path.with_suffix, _WORLD_FILE_SUFFIXES.get(path.suffix.lower(), ())),
        )
        if sidecar.is_file()
    }

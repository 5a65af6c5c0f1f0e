"""A table of pixels to label, as CSV or as GeoJSON points."""

import json
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from lcr_tf.errors import InputError
from lcr_tf.io import Cube
from lcr_tf.io.backup import check_output_path, write_with_backup
from lcr_tf.io.tables.writer import write_table
from lcr_tf.workflows.results import convert_to_records

GEOJSON_SUFFIXES = (".geojson", ".json")


def check_point_output(path: Path, cube: Cube, inputs: Collection[Path]) -> None:
    """Raise `InputError` unless `write_points` can write the pixels of `cube` to `path`."""
    if path.suffix.lower() in GEOJSON_SUFFIXES:
        if not (cube.georeference and cube.georeference.is_on_earth):
            raise InputError(
                f"GeoJSON needs a projection, and {cube.name} has none. Give a .csv file as `out`."
            )
    elif path.suffix.lower() != ".csv":
        raise InputError(f"`out` must end in .csv or .geojson, got {path}.")
    check_output_path(path, inputs)


def write_points(pixels: pd.DataFrame, path: Path) -> None:
    """Write `pixels` in the format of the suffix of `path`. GeoJSON gets an empty class field."""
    with write_with_backup(path) as staged_path:
        if path.suffix.lower() in GEOJSON_SUFFIXES:
            staged_path.write_text(json.dumps(_build_geojson(pixels), indent=1), encoding="utf-8")
        else:
            write_table(pixels, staged_path)


def _build_geojson(pixels: pd.DataFrame) -> dict[str, object]:
    features = [
        {
            "type": "Feature",
            "geometry": {
                "type": "Point",
                "coordinates": [row.pop("longitude"), row.pop("latitude")],
            },
            "properties": row | {"class": None},
        }
        for row in convert_to_records(pixels)
    ]
    return {"type": "FeatureCollection", "features": features}

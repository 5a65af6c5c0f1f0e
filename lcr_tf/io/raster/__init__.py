"""Cubes and other rasters: lazy reads, georeference and no-data."""

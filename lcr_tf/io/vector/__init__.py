"""Polygons and points, reprojected and rasterized to a cube's grid."""

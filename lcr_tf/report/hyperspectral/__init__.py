"""Report sections and figures for hyperspectral scenes."""

"""Image files and arrays: discovery, decoding and tiling."""

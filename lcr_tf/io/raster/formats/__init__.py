"""One module for each cube format. Each offers ``read_cube(path, variable) -> Cube``."""

"""Class maps and their legends, as files."""

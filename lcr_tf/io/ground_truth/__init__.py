"""Class labels for the pixels of a cube, and masks."""

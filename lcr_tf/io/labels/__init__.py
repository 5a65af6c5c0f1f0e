"""Multi-label annotations for images."""

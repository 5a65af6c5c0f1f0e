"""Report sections and figures for aerial images."""

"""One function for each `lcr-tf hyperspectral` command."""

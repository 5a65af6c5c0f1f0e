"""Execution of grid jobs on a Dask cluster."""

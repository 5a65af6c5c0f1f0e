import functools
import http.server
import logging
import os
import runpy
import socket
import sys
import threading
import warnings
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
import rasterio.warp
import shapely
from hypothesis import settings

from lcr_tf.cli import main
from lcr_tf.datasets import DATASETS
from lcr_tf.datasets.samples import write_samples

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

REAL_DATA = os.environ.get("LCR_TF_DATA")


@pytest.fixture(autouse=True)
def isolate_environment(request, monkeypatch, tmp_path_factory):
    """Give each test an empty cache and no data directory, and restrict it to loopback."""
    monkeypatch.setenv("LCR_TF_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("LCR_TF_DATA", raising=False)
    if request.node.get_closest_marker("hub"):
        if not os.environ.get("LCR_TF_TEST_HUB"):
            pytest.skip("downloads a pretrained network: set LCR_TF_TEST_HUB=1")
        return
    monkeypatch.setenv("no_proxy", "*")
    original_getaddrinfo = socket.getaddrinfo

    def resolve_loopback_only(host, *args, **kwargs):
        if host not in ("127.0.0.1", "localhost"):
            pytest.fail(f"A test tried to reach {host}.")
        return original_getaddrinfo(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback_only)


@pytest.fixture
def locate_real_data(monkeypatch, isolate_environment):
    """Return a function from a data set's name and role to its path. It skips if that is absent."""

    def locate_part(name, role):
        part = DATASETS[name].parts[role]
        paths = [Path(REAL_DATA, path) for path in (part.path, *part.other_paths) if REAL_DATA]
        existing_path = next((path for path in paths if path.exists()), None)
        if existing_path is None:
            pytest.skip(f"needs {part.path} in the directory that LCR_TF_DATA names")
        monkeypatch.setenv("LCR_TF_DATA", REAL_DATA)
        return existing_path

    return locate_part


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    return write_samples(tmp_path_factory.mktemp("samples"))


@pytest.fixture
def server(tmp_path_factory):
    """Serve `server.directory` at `server.url`, and log requests in `server.requested_paths`."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *args):
            httpd.requested_paths.append(self.path)

        def log_message(self, *args):
            pass

    directory = tmp_path_factory.mktemp("served")
    handler = functools.partial(Handler, directory=directory)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as httpd:
        httpd.directory, httpd.requested_paths = directory, []
        httpd.url = f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


@pytest.fixture
def gis(tmp_path):
    """Write rasters and shapes on one grid: 30 m pixels in UTM zone 17 north."""

    class Gis:
        crs, grid = "EPSG:32617", rasterio.Affine(30, 0, 520_000, 0, -30, 3_160_000)

        def write_raster(self, name, array, **options):
            bands = np.atleast_3d(array).transpose(2, 0, 1)
            options = {"crs": self.crs, "transform": self.grid, "dtype": array.dtype} | options
            driver = "ENVI" if name.endswith(".img") else "GTiff"
            with rasterio.open(tmp_path / name, "w", driver, *bands.shape[::-1], **options) as file:
                file.write(bands)
            return tmp_path / name

        def write_shapes(self, name, geometries, crs=crs, layer=None, **fields):
            """`geometries` are in (col, row). With `crs=None` the file names no projection."""

            def transform_points(points):
                map_coordinates = self.grid @ tuple(points.T)
                return np.column_stack(
                    rasterio.warp.transform(self.crs, crs or self.crs, *map_coordinates)
                )

            with warnings.catch_warnings(action="ignore"):
                pyogrio.raw.write(
                    tmp_path / name,
                    shapely.to_wkb(shapely.transform(geometries, transform_points)),
                    [np.array(values) for values in fields.values()],
                    list(fields),
                    crs=crs,
                    layer=layer,
                    geometry_type="Unknown",
                )
            return tmp_path / name

    return Gis()


@pytest.fixture
def cli(monkeypatch, capsys):
    """Return a function that runs lcr-tf, or a `script`, in this process: (code, out, err)."""
    logger = logging.getLogger("lcr_tf")
    for attribute in ("handlers", "propagate", "level"):  # main() sets these; restore them later
        monkeypatch.setattr(logger, attribute, getattr(logger, attribute))

    def run_command(*arguments, script=None):
        monkeypatch.setattr(sys, "argv", [str(script or "lcr-tf"), *map(str, arguments)])
        exit_code = 0
        try:
            runpy.run_path(str(script), run_name="__main__") if script else main()
        except SystemExit as system_exit:
            exit_code = system_exit.code
        return exit_code, *capsys.readouterr()

    return run_command

"""Measure time and peak memory at 1× and 10× the input size: growth.py [images] [head] [map]"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from PIL import Image
from scenes import generate_mosaic, load_real_scenes
from timing import Cost, run_command, run_python

from lcr_tf.datasets import locate
from lcr_tf.io import read_labelled_images


def print_cost(job: str, cost: Cost) -> None:
    """Print the wall time and peak memory of `job`."""
    print(f"{job}: {cost.seconds:.0f} s, in {cost.gigabytes:.2f} GB", flush=True)


def benchmark_audit(directory: Path) -> None:
    """Audit one crop and then ten crops of each UCM image, with 20% of the labels flipped."""
    ucm, rng = locate("ucm"), np.random.default_rng(0)
    paths, table = read_labelled_images(ucm["images"], ucm["labels"])
    for crop in range(10):
        (directory / "images" / str(crop)).mkdir(parents=True)
        for path in paths:
            with Image.open(path) as image:
                cropped = image.crop((3 * crop, 27 - 3 * crop, 3 * crop + 215, 242 - 3 * crop))
                cropped.save(
                    directory / "images" / str(crop) / f"{path.stem}-{crop}.jpg", quality=85
                )
    for crop_count, source in ((1, directory / "images" / "0"), (10, directory / "images")):
        tags = pd.concat(
            table.set_axis([f"{path.stem}-{crop}" for path in paths]) for crop in range(crop_count)
        )
        (tags ^ (rng.random(tags.shape) < 0.2)).rename_axis("image").to_csv(directory / "tags.csv")
        arguments = source, directory / "tags.csv", "--out", directory / f"audit{crop_count}"
        cost = run_command(
            "aerial", "audit", *arguments, LCR_TF_CACHE=directory / f"cache{crop_count}"
        )
        print_cost(f"audit, {len(tags):,} images", cost)


def fit_generated_head(row_count: int, landmark_count: int) -> str:
    """Fit the head to features of DINOv2's width from 200 clusters, and describe time and F1."""
    from lcr_tf.aerial import example_f1
    from lcr_tf.aerial.robust import head

    rng, total = np.random.default_rng(0), row_count + 2000
    centres, label_rates = rng.normal(size=(200, 40)), rng.beta(0.15, 0.5, (200, 17))
    mixing = rng.normal(size=(57, 3456)).astype(np.float32)
    clusters = rng.integers(200, size=total)
    clean = rng.random((total, 17)) < label_rates[clusters]
    latent_factors = np.hstack([centres[clusters], 2.0 * clean]) + rng.normal(0, 0.8, (total, 57))
    features = np.empty((total, 3456), np.float16)
    for start in range(0, total, 2000):
        block = latent_factors[start : start + 2000].astype(np.float32) @ mixing
        features[start : start + 2000] = block + 8 * rng.standard_normal(block.shape, np.float32)
    tags = clean ^ (rng.random(clean.shape) < 0.2)
    head.MAX_LANDMARKS, start_time = landmark_count, time.perf_counter()
    fitted = head.fit_head(features[:row_count], tags[:row_count])
    seconds = time.perf_counter() - start_time
    f1 = example_f1(clean[row_count:], fitted.layer(features[row_count:]))
    return f"the fit alone {seconds:.0f} s, F1 {f1:.1%}"


def benchmark_head(directory: Path) -> None:
    """Fit the robust head to generated features, each size in a new process."""
    for row_count, landmark_count in ((6000, 6000), (6000, 2500), (20_000, 2500), (200_000, 2500)):
        call = f"growth.fit_generated_head({row_count}, {landmark_count})"
        code = f"import growth; open({str(directory / 'summary.txt')!r}, 'w').write({call})"
        cost = run_python("-c", code, PYTHONPATH=Path(__file__).parent)
        summary = (directory / "summary.txt").read_text()
        print_cost(f"head, {row_count:,} rows, {landmark_count:,} landmarks ({summary})", cost)


def write_mosaics(directory: str, height: int, width: int) -> None:
    """Write a mosaic of KSC spectra as ENVI and as GeoTIFF, with its ground truth."""
    cube, _, labels = generate_mosaic(load_real_scenes()["ksc-10"], height, width)
    np.save(Path(directory, "truth.npy"), labels)
    georeference = {"crs": "EPSG:32617", "transform": rasterio.Affine(18, 0, 5e5, 0, -18, 3.16e6)}
    geotiff_options = {
        "driver": "GTiff",
        "tiled": True,
        "compress": "lzw",
        "num_threads": "all_cpus",
    }
    for name, options in (("cube.img", {"driver": "ENVI"}), ("cube.tif", geotiff_options)):
        shape = {"height": height, "width": width, "count": cube.shape[2], "dtype": cube.dtype}
        with rasterio.open(
            Path(directory, name), "w", **shape, **georeference, **options
        ) as raster:
            raster.write(cube.transpose(2, 0, 1))


def benchmark_map(directory: Path) -> None:
    """Map mosaics of two sizes, in both file formats."""
    for height, width in ((500, 600), (1500, 2000)):
        # In a separate process, because a child's peak memory starts from its parent's.
        code = f"import growth; growth.write_mosaics({str(directory)!r}, {height}, {width})"
        run_python("-c", code, PYTHONPATH=Path(__file__).parent)
        for name in ("cube.img", "cube.tif"):
            files = directory / name, directory / "truth.npy", "--out", directory / "map.tif"
            print_cost(
                f"map, {height * width:,} px in {name}", run_command("hyperspectral", "map", *files)
            )


if __name__ == "__main__":
    jobs = {"images": benchmark_audit, "head": benchmark_head, "map": benchmark_map}
    for job in sys.argv[1:] or jobs:
        with tempfile.TemporaryDirectory() as directory_name:
            jobs[job](Path(directory_name))

"""`lcr-tf hyperspectral suggest`."""

from pathlib import Path

from lcr_tf.hyperspectral import suggest_pixels
from lcr_tf.io.files import PathLike
from lcr_tf.io.ground_truth.alignment import list_dataset_files
from lcr_tf.workflows.hyperspectral.point_outputs import check_point_output, write_points
from lcr_tf.workflows.hyperspectral.scene_inputs import SceneInputs
from lcr_tf.workflows.results import WorkflowResult, convert_to_records


def run_pixel_selection(
    inputs: SceneInputs,
    out: PathLike,
    count: int = 50,
    *,
    within: PathLike | None = None,
    seed: int = 0,
) -> WorkflowResult:
    """Write the pixels to label next, as a CSV table or as GeoJSON points.

    Parameters
    ----------
    inputs : SceneInputs
        The cube and ground truth.
    out : path-like
        A .csv file, or a .geojson or .json file.
    count, within, seed
        As in `suggest_pixels`.

    Returns
    -------
    WorkflowResult
        The summary, as text and as JSON values.

    Raises
    ------
    InputError
        If `out` has another suffix or is an input, or if GeoJSON is requested for a cube with no
        map projection.
    """
    output_path, (cube, truth) = Path(out), inputs.open_scene()
    mask_files = () if within is None else list_dataset_files(Path(within))
    check_point_output(output_path, cube, [*cube.files, *truth.files, *mask_files])
    pixels = suggest_pixels(
        cube, truth, count, within=within, drop_bands=inputs.drop_bands, seed=seed
    )
    write_points(pixels, output_path)
    text = (
        f"Picked {len(pixels):,} pixels, the most useful first. Give each a `class`, and pass the "
        f"file to the next command with --more-truth.\nPixels: {output_path}"
    )
    return WorkflowResult(text, {"out": output_path, "pixels": convert_to_records(pixels)})

"""Active learning on a scene: selection of uncertain, diverse pixels to label next."""

import logging
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.metrics import pairwise_distances_argmin_min

from lcr_tf.active_learning import compute_diversity_weights, select_batch
from lcr_tf.errors import InputError
from lcr_tf.hyperspectral.classifiers.ensemble import ContextEnsemble
from lcr_tf.hyperspectral.classifiers.trainer import ClassifierTrainer
from lcr_tf.hyperspectral.data.labelled_pixels import TruthLike, load_training_data
from lcr_tf.hyperspectral.data.scene import CubeLike, convert_to_cube
from lcr_tf.hyperspectral.model_selection.folds import draw_pixels
from lcr_tf.io.files import PathLike
from lcr_tf.io.ground_truth.masks import load_mask

# Limits on time, which grows with their product.
MAX_BATCH_SIZE, MAX_CANDIDATE_COUNT = 5000, 30_000

# Tuned on ten-class KSC and Indian Pines, on splits with seeds from 100, and on generated scenes.
# Of the two real scenes, only Indian Pines has positions for the last two.
MARGIN_TEMPERATURE = 0.1  # the acquisition score is exp(-margin / temperature)
RELATIVE_LENGTH_SCALE = 0.25  # in embedding space; see select_batch
SPACING_FRACTION = 0.5  # the spatial length scale, over the spacing of an even grid of selections
LABEL_LENGTH_SCALE = 2.0  # px, of the penalty for being near an existing label

log = logging.getLogger(__name__)


def suggest_pixels(
    cube: CubeLike,
    truth: TruthLike,
    count: int = 50,
    *,
    within: PathLike | ArrayLike | None = None,
    drop_bands: Iterable[int] = (),
    seed: int = 0,
) -> pd.DataFrame:
    """Select the unlabelled pixels that are most useful to label next.

    Up to 30,000 random candidates are scored by the margin of `ContextEnsemble` or, if only one
    class is labelled, by their distance from the labels in feature space. Selection is greedy,
    with a penalty for pixels that resemble an earlier selection, or lie near one or near a label.

    Parameters
    ----------
    cube : Cube, path-like or array-like
        An image of shape (rows, cols, bands), or a table of spectra of shape (pixels, bands).
    truth : Truth, path-like or array-like
        The current labels, as in `labelled_pixels`.
    count : int, default 50
        The number of pixels, from 1 to 5,000. If fewer are available, a warning is logged.
    within : path-like or array-like, optional
        Polygons, or a raster that is not 0 where pixels may be selected.
    drop_bands : iterable of int, default ()
        Bands to exclude, counted from 1.
    seed : int, default 0
        The seed of all random draws.

    Returns
    -------
    DataFrame
        The "row" and "col" of each pixel, in the order of selection, followed by map coordinates
        if the cube is georeferenced.

    Raises
    ------
    InputError
        If a parameter is invalid, or there is no valid, unlabelled pixel to select.

    References
    ----------
    - Scheffer, Decomain and Wrobel (2001), "Active hidden Markov models for information
      extraction" (margin sampling).

    Examples
    --------
    >>> import numpy as np
    >>> from lcr_tf.datasets.samples import generate_cube, generate_truth
    >>> from lcr_tf.hyperspectral import suggest_pixels
    >>> classes = generate_truth()
    >>> truth = classes * (np.random.default_rng(0).random(classes.shape) < 0.05)
    >>> pixels = suggest_pixels(generate_cube(classes), truth, count=5)
    >>> truth[pixels["row"], pixels["col"]].tolist()
    [0, 0, 0, 0, 0]
    """
    if not 1 <= count <= MAX_BATCH_SIZE:
        raise InputError(f"`count` must be from 1 to {MAX_BATCH_SIZE:,}, got {count}.")
    cube = convert_to_cube(cube)
    region_mask = True if within is None else load_mask(within, cube)
    data = load_training_data(cube, truth, drop_bands, seed)
    candidate_mask = data.scene.valid & region_mask
    candidate_mask[data.truth.rows, data.truth.cols] = False
    candidates = draw_pixels(candidate_mask, MAX_CANDIDATE_COUNT, np.random.default_rng(seed))
    if not len(candidates):
        region_name = cube.name if within is None else "`within`"
        raise InputError(f"There is no valid, unlabelled pixel in {region_name}.")
    if len(candidates) < count:
        log.warning("`count` is %d, but only %d pixels can be labelled.", count, len(candidates))

    trainer = ClassifierTrainer(ContextEnsemble, data.pixels, data.patches)
    ensemble: ContextEnsemble = trainer.fit(slice(None), seed)
    features = data.scene.gather_features(candidates, trainer.context)
    embeddings = ensemble.embed_features(features)
    if len(ensemble.classes_) > 1:
        scores = np.exp(-ensemble.predict_with_margin(features)[1] / MARGIN_TEMPERATURE)
        relative_length_scale = RELATIVE_LENGTH_SCALE
    else:  # one class has no margins, so novelty is the score
        label_embeddings = ensemble.embed_features(trainer.features)
        _, distances = pairwise_distances_argmin_min(embeddings, label_embeddings)
        scores = distances / (distances + np.median(distances) + 1e-9)
        relative_length_scale = 1.0
    spacing = data.scene.topology.compute_spacing(candidate_mask.sum(), count)
    if spacing:
        label_distances, _ = KDTree(data.pixels.positions).query(candidates)
        scores *= compute_diversity_weights(label_distances**2, LABEL_LENGTH_SCALE)
    selected_indices = select_batch(
        scores,
        embeddings,
        count,
        relative_length_scale=relative_length_scale,
        positions=candidates,
        spatial_length_scale=SPACING_FRACTION * spacing,
    )
    rows, cols = candidates[selected_indices].T
    map_coordinates = cube.georeference.compute_coordinates(rows, cols) if cube.georeference else {}
    return pd.DataFrame({"row": rows, "col": cols, **map_coordinates})

"""Compare F1 on UCM in float32 and mixed bfloat16, for the laptop network and the robust recipe."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from lcr_tf.aerial import SCALES, PaperNetwork, noise_sweep
from lcr_tf.aerial.robust.encoder import resolve_encoding
from lcr_tf.aerial.robust.estimator import RobustRecipe
from lcr_tf.datasets import locate
from lcr_tf.runs import Factory

ucm = locate("ucm")
methods: dict[str, Factory] = {}
for precision in ("float32", "mixed_bfloat16"):
    encoding = replace(resolve_encoding(), precision=precision)
    scale = replace(SCALES["laptop"], precision=precision)
    methods[f"robust, {precision}"] = partial(RobustRecipe, encoding)
    methods[f"plain, {precision}"] = partial(PaperNetwork, scale)
results = noise_sweep(
    ucm["images"],
    ucm["labels"],
    methods=methods,
    rates=[0],
    scale="laptop",
    out=Path("out", "precision"),
)
print(results.set_index("method")[["f1", "map"]].mul(100).round(1).sort_index().to_string())

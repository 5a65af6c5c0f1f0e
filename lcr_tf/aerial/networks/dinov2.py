"""DINOv2-small, pooled to one feature vector per image."""

from pathlib import Path
from typing import Any

import keras
from keras import ops

PATCH_SIZE = 14
# The last block represents the scene class best; earlier blocks retain more small objects.
# Part of the robust recipe's design, which was chosen on UCM.
POOLED_BLOCKS = (8, 11, 12)


@keras.saving.register_keras_serializable("lcr_tf")
class PooledDinoV2(keras.layers.Layer):
    """Concatenate the class token and the mean and maximum patch token of `POOLED_BLOCKS`.

    Parameters
    ----------
    image_size : int
        The input size in pixels, which is rounded to a multiple of `PATCH_SIZE`.
    preset : pathlib.Path, optional
        A directory with weights in the Hugging Face Hub's layout. By default, weights are random.
    **kwargs
        Passed to `keras.layers.Layer`.

    References
    ----------
    - Oquab et al. (2023). DINOv2: learning robust visual features without supervision.
    """

    def __init__(self, image_size: int, preset: Path | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        import keras_hub  # slow to import

        self.image_size = max(1, round(image_size / PATCH_SIZE)) * PATCH_SIZE
        backbone_options = {
            "image_shape": (self.image_size, self.image_size, 3),
            "apply_layernorm": True,
            "use_mask_token": False,
            "dtype": self.dtype_policy.name,
        }
        if preset:
            backbone = keras_hub.models.Backbone.from_preset(str(preset), **backbone_options)
        else:
            backbone = keras_hub.models.DINOV2Backbone(
                PATCH_SIZE,
                num_layers=12,
                hidden_dim=384,
                num_heads=6,
                intermediate_dim=1536,
                **backbone_options,
            )
        # keras-hub stores these at another size, so updates to them would be lost on saving.
        backbone.embeddings.interpolated_position_embeddings.trainable = False
        block_outputs = [backbone.pyramid_outputs[f"stage{block}"] for block in POOLED_BLOCKS]
        self.network = keras.Model(backbone.input, block_outputs)
        self.built = True

    def call(self, images: Any) -> Any:
        """Resize standardized `images` to `image_size`, and return their float32 features."""
        if tuple(images.shape[1:3]) != (self.image_size, self.image_size):
            images = ops.image.resize(images, (self.image_size, self.image_size))
        pooled = []
        for tokens in self.network({"images": images}):
            tokens = ops.cast(tokens, "float32")
            pooled += [tokens[:, 0], ops.mean(tokens[:, 1:], 1), ops.max(tokens[:, 1:], 1)]
        return ops.concatenate(pooled, axis=-1)

    def compute_output_spec(self, images: Any) -> keras.KerasTensor:
        """Return the symbolic output, with three pooled vectors per block."""
        feature_count = 3 * sum(output.shape[-1] for output in self.network.outputs)
        return keras.KerasTensor((images.shape[0], feature_count), "float32")

    def get_config(self) -> dict[str, Any]:
        """Return the constructor's arguments except `preset`, for serialization."""
        return super().get_config() | {"image_size": self.image_size}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> PooledDinoV2:
        """Create the layer without `preset`, so that a model file cannot trigger other reads."""
        return cls(**{key: value for key, value in config.items() if key != "preset"})

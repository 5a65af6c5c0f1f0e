"""Train a small network with TensorFlow 1.12's Nadam, and write its weights to a JSON file.

This runs on Python 3.6, in the environment that `make reference` builds.
"""

import json
import sys

import numpy as np
import tensorflow as tf

STEP_COUNT, RECORDED_STEPS = 200, (1, 2, 5, 10, 25, 50, 100, 150, 200)


class OrderedNadam(tf.keras.optimizers.Nadam):
    """Run the original Nadam, but advance its step counter and momentum product between steps.

    The original graph does not order their reads and updates, so its first step has t = 1 in
    some runs and t = 2 in others. Dozat's algorithm has t = 1.
    """

    def get_updates(self, loss: tf.Tensor, params: list) -> list:
        """Return the update ops, without those of the step counter and the momentum product."""
        self.increment, (_, self.next_product), *updates = super().get_updates(loss, params)
        return updates

    def advance_step(self) -> None:
        """Run the two updates that `get_updates` omits."""
        session = tf.keras.backend.get_session()
        tf.keras.backend.set_value(self.m_schedule, session.run(self.next_product))
        session.run(self.increment)


def main(output_path: str) -> None:
    """Write the data, the initial weights and the weights at `RECORDED_STEPS` to `output_path`."""
    rng = np.random.RandomState(0)
    inputs, labels = rng.normal(size=(12, 4)).round(3), rng.randint(0, 2, (12, 3))
    shapes = (4, 5), (5,), (5, 3), (3,)
    initial_weights = [rng.normal(0, 0.5, shape).round(3) for shape in shapes]
    model = tf.keras.Sequential(
        [
            tf.keras.layers.Dense(5, activation="tanh", input_shape=(4,)),
            tf.keras.layers.Dense(3, activation="sigmoid"),
        ]
    )
    model.compile(OrderedNadam(), "binary_crossentropy")
    model.set_weights(initial_weights)

    weights = {}
    for step in range(1, STEP_COUNT + 1):
        model.train_on_batch(inputs, labels)
        model.optimizer.advance_step()
        if step in RECORDED_STEPS:
            flat_weights = np.concatenate([array.ravel() for array in model.get_weights()])
            weights[step] = flat_weights.astype(float).round(8).tolist()

    record = {
        "tensorflow": tf.__version__,
        "inputs": inputs.tolist(),
        "labels": labels.tolist(),
        "start": [array.tolist() for array in initial_weights],
        "weights": weights,
    }
    with open(output_path, "w") as file:
        print(json.dumps(record), file=file)


if __name__ == "__main__":
    main(sys.argv[1])

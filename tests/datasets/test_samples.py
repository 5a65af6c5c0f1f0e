import doctest

import numpy as np
import pandas as pd
from PIL import Image

import lcr_tf.datasets.samples
from lcr_tf.datasets.samples import generate_cube, generate_images, generate_truth, write_samples
from lcr_tf.io import find_images, read_labels


def test_samples_docstring_examples_give_expected_output():
    results = doctest.testmod(lcr_tf.datasets.samples)
    assert results.attempted > 0
    assert results.failed == 0


def test_write_samples_files_match_generated_arrays(samples):
    images, labels = generate_images()
    pd.testing.assert_frame_equal(read_labels(samples["labels"]), labels)
    image_paths = find_images(samples["images"])
    assert [path.stem for path in image_paths] == list(labels.index)
    with Image.open(image_paths[-1]) as image:
        np.testing.assert_array_equal(image, images[-1])
    np.testing.assert_array_equal(np.load(samples["truth"]), truth := generate_truth())
    np.testing.assert_array_equal(np.load(samples["cube"]), generate_cube(truth))


def test_write_samples_second_call_backs_up_only_after_an_edit(tmp_path):
    paths = write_samples(tmp_path)
    original = paths["labels"].read_text()
    write_samples(tmp_path)
    assert not (tmp_path / "earlier").exists()
    paths["labels"].write_text("edited")
    write_samples(tmp_path)
    assert (tmp_path / "earlier/1/labels.csv").read_text() == "edited"
    assert paths["labels"].read_text() == original

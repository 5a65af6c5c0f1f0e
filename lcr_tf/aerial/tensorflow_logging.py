"""Suppression of TensorFlow's start-up messages and spurious warnings."""

import importlib
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_STDERR_DESCRIPTOR = 2


def import_tensorflow_quietly() -> None:
    """Import TensorFlow with stderr discarded, unless `TF_CPP_MIN_LOG_LEVEL` is 0.

    Where they are unset, `KERAS_BACKEND` is set to "tensorflow" and `TF_CPP_MIN_LOG_LEVEL` to 3.
    """
    os.environ.setdefault("KERAS_BACKEND", "tensorflow")
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "0" or "tensorflow" in sys.modules:
        return
    # C++ code writes the first messages before its logging is initialized, and ignores the level.
    sys.stderr.flush()
    saved_stderr = os.dup(_STDERR_DESCRIPTOR)
    try:
        with open(os.devnull, "wb") as null_device:
            os.dup2(null_device.fileno(), _STDERR_DESCRIPTOR)
        importlib.import_module("tensorflow").config.list_physical_devices()
    finally:
        os.dup2(saved_stderr, _STDERR_DESCRIPTOR)
        os.close(saved_stderr)


@contextmanager
def suppress_retracing_warning() -> Iterator[None]:
    """Filter out the retracing warning, which counts traces across all the models of a sweep."""

    def is_other_message(record: logging.LogRecord) -> bool:
        return "tf.function retracing" not in record.getMessage()

    logger = logging.getLogger("tensorflow")
    logger.addFilter(is_other_message)
    try:
        yield
    finally:
        logger.removeFilter(is_other_message)

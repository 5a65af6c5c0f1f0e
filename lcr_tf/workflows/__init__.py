"""One function per command: read files, compute, write results.

Import each from its own module, so that a hyperspectral command never loads TensorFlow.
"""

"""Pixel classifiers with scikit-learn's estimator interface."""

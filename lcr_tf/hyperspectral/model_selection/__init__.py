"""Splits and folds of labelled pixels, on NumPy arrays."""

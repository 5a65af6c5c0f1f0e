"""The robust recipe: frozen features, kernel ridge regression, and a label noise model."""

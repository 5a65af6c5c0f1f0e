"""Maps, accuracy, label budgets and pixel selection on a user's scene."""

"""Training, prediction, evaluation and audit on a user's images."""

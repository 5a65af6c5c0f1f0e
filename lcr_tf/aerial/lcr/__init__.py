"""The model, optimizer and training loop of Hua et al."""

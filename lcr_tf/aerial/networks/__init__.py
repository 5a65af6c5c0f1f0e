"""Backbones, their training configuration, and inference."""

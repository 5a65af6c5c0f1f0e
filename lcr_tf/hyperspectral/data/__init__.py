"""Scenes, their labelled pixels, and spatial features."""

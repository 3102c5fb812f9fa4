"""Obstacles: closed curves, named test shapes and random families."""

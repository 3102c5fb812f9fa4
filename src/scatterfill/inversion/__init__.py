"""Fitting shapes to a measurement through the solver, and judging the result."""

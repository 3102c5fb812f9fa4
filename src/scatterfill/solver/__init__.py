"""Nyström solver for the combined boundary integral equation, batched on NumPy or torch arrays."""

"""The noise model of all tables."""

import numpy as np

from scatterfill.arrays import as_real


def add_noise(entries: np.ndarray, level: float, rng: np.random.Generator) -> np.ndarray:
    """Gaussian noise of norm `level` times each row's norm; noisy moduli are clipped at zero."""
    noise = rng.standard_normal(as_real(entries).shape, entries.real.dtype).view(entries.dtype)
    noisy = entries + noise * (level * np.linalg.norm(entries, axis=-1) / np.linalg.norm(noise, axis=-1))[..., None]
    return noisy if np.iscomplexobj(entries) else noisy.clip(0, None)

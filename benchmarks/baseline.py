"""The yardstick: Kress's method as a textbook has it, in plain NumPy and SciPy, for one curve at a time."""

import numpy as np
from scipy.special import j0, j1, y0, y1


def far_field(z, k, hard=False, directions=90):
    """`z` are the nodes as x + iy, counter-clockwise."""
    n = len(z)
    step, m, eye = 2 * np.pi / n, np.fft.fftfreq(n, 1 / n), np.eye(n)
    slope = 1j * m * (abs(m) < n / 2)
    dz, ddz = (np.fft.ifft(factor * np.fft.fft(z)) for factor in (slope, -(m**2)))
    speed, lags = abs(dz), np.subtract.outer(np.arange(n), np.arange(n)) % n
    log_rule = -2 * np.pi * np.fft.ifft(np.r_[0, 1 / abs(m[1:])]).real
    correction = (log_rule - step * np.log(4 * np.sin(step * np.arange(n) / 2) ** 2 + eye[0]))[lags] / (2 * np.pi)

    chords = np.subtract.outer(z, z)
    x = k * (abs(chords) + eye)
    bessel0, bessel1 = j0(x), j1(x)
    single = (0.5j * step - correction) * bessel0 - 0.5 * step * y0(x)
    adjoint = (correction - 0.5j * step) * bessel1 + 0.5 * step * y1(x)
    adjoint *= k**2 * (chords.conj() * dz[:, None]).imag / x
    np.fill_diagonal(single, step * (0.5j - (np.euler_gamma + np.log(k * speed / 2)) / np.pi) - correction[0, 0])
    np.fill_diagonal(adjoint, -(ddz / dz).imag / n)

    d = np.exp(-2j * np.pi * np.arange(directions) / directions)
    waves, slants = np.exp(1j * k * np.outer(z, d).real), np.outer(dz, d).imag
    loads, coupling = 2j * k * (slants - speed[:, None]) * waves, 1j * k * speed[:, None]
    gamma = step * np.exp(0.25j * np.pi) / np.sqrt(8 * np.pi * k)
    if not hard:
        return -gamma * np.linalg.solve(eye + adjoint - coupling * single, loads).T @ waves.conj()
    along = np.fft.ifft(slope).real[lags]
    hypersingular = along @ single @ along + k**2 * np.outer(dz, dz.conj()).real * single
    field = np.linalg.solve(hypersingular + coupling * (eye - adjoint.T), -loads)
    return -1j * k * gamma * field.T @ (slants * waves.conj())

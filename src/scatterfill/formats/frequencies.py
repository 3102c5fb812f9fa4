"""Choosing one frequency from a file that may hold several."""

from typing import Any

import numpy as np

from scatterfill.errors import ScatterfillError
from scatterfill.formats.source import Options
from scatterfill.measurement.measurement import numbers

PER_GHZ = 2 * np.pi / 0.299792458  # the wave number of light in 1/m


def wave_number(frequency: float) -> float:
    if not 0 < frequency < 1e6:
        raise ScatterfillError(f"the frequency must be positive and in GHz, not {frequency:g}")
    return PER_GHZ * frequency


def choose(k: Any, frequency: Any, options: Options, *, relabel: bool = True) -> tuple[float, np.ndarray]:
    """The wave number to use, and which of the file's `k` and `frequency` values (either may be None) belong to it.

    Among several values an option chooses. It replaces a single one, if `relabel` allows that.
    """
    ks = None if k is None else numbers("k", k).ravel()
    ghz = None if frequency is None else numbers("frequency", frequency).ravel()
    if ks is not None and ghz is not None and len(ks) != len(ghz):
        ghz = None
    if ks is None and ghz is not None and options.frequency is None:
        ks = PER_GHZ * ghz
    given = options.k if options.k is not None or options.frequency is None else wave_number(options.frequency)
    values, target = (ghz, options.frequency) if ghz is not None and options.frequency is not None else (ks, given)
    if values is None or not len(values):
        if given is None:
            raise ScatterfillError("the wave number k is missing: add it to the file, or give --k or --frequency")
        return given, np.ones(1, bool)

    distinct = np.unique(values)
    chosen = np.ones(len(values), bool)
    if len(distinct) > 1 or (target is not None and not relabel):
        held = f"{_listed(ghz)} GHz" if ghz is not None else f"k = {_listed(values)}"
        if target is None:
            option = "--k" if ghz is None else "--frequency"
            raise ScatterfillError(f"the file holds several frequencies ({held}); choose one with {option}")
        nearest = distinct[np.nanargmin(abs(distinct - target))] if np.isfinite(target) else np.nan
        if not np.isclose(nearest, target, rtol=1e-4, atol=0):
            raise ScatterfillError(f"the chosen frequency is not in the file, which holds {held}")
        chosen = values == nearest
        given = None if values is ks else options.k
    elif values is ghz and np.isclose(distinct[0], options.frequency or 0):
        given = options.k  # the option only confirms the file, whose k may be in another unit
    if given is not None:
        return given, chosen
    if k is None and ghz is not None:
        return wave_number(ghz[chosen][0]), chosen
    return numbers("k", k).ravel()[chosen][0], chosen


def _listed(values: np.ndarray) -> str:
    distinct = np.unique(values)
    return ", ".join(f"{value:g}" for value in distinct[:20]) + (", …" if len(distinct) > 20 else "")

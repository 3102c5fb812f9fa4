"""How errors are written."""

import math


def percent(fraction: float) -> str:
    if math.isnan(fraction):
        return ""
    return f"{fraction:.0e}" if 0 < fraction < 1e-4 else f"{100 * fraction:.{3 if fraction >= 0.1 else 2}g} %"

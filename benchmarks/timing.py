"""What the benchmarks share."""

import time

from scatterfill.shapes import curves
from scatterfill.shapes.families import Family


def seconds(*works, rounds=5):
    """The best time of each. They take turns, so that a busy moment hits all alike."""
    best = [float("inf")] * len(works)
    for _ in range(rounds):
        for index, work in enumerate(works):
            start = time.perf_counter()
            work()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def paper_shapes(count):
    """From a seed that nothing was tuned on."""
    return Family.build("paper").sample(2718, "test", 0, count)


def outlines(shapes):
    return curves.as_xy(curves.sample(shapes, 128))

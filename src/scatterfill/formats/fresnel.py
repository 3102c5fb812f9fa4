"""The Institut Fresnel's microwave data: Belkebir and Saillard, Inverse Problems 17 (2001) 1565–1571."""

import re
from pathlib import Path

import numpy as np
from scipy.special import hankel1

from scatterfill.errors import ScatterfillError
from scatterfill.formats.entries import scatter
from scatterfill.formats.frequencies import choose
from scatterfill.formats.source import Fields, Options, read_text
from scatterfill.formats.table import NUMBER, number
from scatterfill.physics import circle, gamma

SOURCES, RECEIVERS, RECEIVERS_PER_SOURCE = 36, 72, 49
SOURCE_RADIUS, RECEIVER_RADIUS = 0.72, 0.76  # metres
COLUMNS = 7  # source, receiver, GHz, re and im of the total field, re and im of the incident field


def recognises(path: Path) -> bool:
    """Whether the first line below any comments is seven numbers between blanks."""
    first = re.search(r"^[ \t]*[^#\s].*", read_text(path), re.M)
    cells = first[0].split() if first else []
    return len(cells) == COLUMNS and all(map(NUMBER.fullmatch, cells))


def read(path: Path, options: Options) -> Fields:
    text = read_text(path)
    lines, table = _rows(text)
    k, chosen = choose(None, table[:, 2], options, relabel=False)
    lines, table = lines[chosen], table[chosen]
    source, receiver = table[:, :2].T.astype(int) - 1
    # The files' time factor is exp(+iωt), the conjugate of ours.
    total, incident = (
        scatter((SOURCES, RECEIVERS), source, receiver, table[:, i] - 1j * table[:, i + 1], lines) for i in (3, 5)
    )
    return {
        "msr": _calibrated(total - incident, incident, k),
        "k": k,
        "incident": (circle(SOURCES) + np.pi) % (2 * np.pi),
        "observation": circle(RECEIVERS),
        "bc": "hard" if re.search(r"^\s*#.*\bTE\b", text, re.M | re.I) else "soft",
        "source_radius": SOURCE_RADIUS,
        "receiver_radius": RECEIVER_RADIUS,
    }


def _rows(text: str) -> tuple[np.ndarray, np.ndarray]:
    """The line numbers and the values of the data rows."""
    rows = {line: cells for line, row in enumerate(text.split("\n"), 1) if (cells := row.partition("#")[0].split())}
    if not rows:
        raise ScatterfillError("there are no rows of numbers")
    for line, cells in rows.items():
        if len(cells) != COLUMNS:
            raise ScatterfillError(f"line {line} is truncated or broken: it has {len(cells)} columns, not {COLUMNS}")
    lines = np.array(list(rows))
    # A number that is cut short still parses, but no longer has the fixed format of its neighbour.
    before, last = (re.sub(r"\d", "0", re.sub("[-+]", "", cell)) for cell in rows[lines[-1]][-2:])
    if not text[-1].isspace() and before != last and before.startswith(last) and "e" in before.lower():
        raise ScatterfillError(f"line {lines[-1]} is truncated in its last number")
    table = np.array([[number(cell, line) for cell in cells] for line, cells in rows.items()])
    for flags, cause in (
        (np.isinf(table).any(1), "a value is infinite"),
        (~np.isin(table[:, 0] - 1, range(SOURCES)), f"the source must be a whole number from 1 to {SOURCES}"),
        (~np.isin(table[:, 1] - 1, range(RECEIVERS)), f"the receiver must be a whole number from 1 to {RECEIVERS}"),
        (~(table[:, 2] > 0), "the frequency must be positive"),
    ):
        if flags.any():
            raise ScatterfillError(f"line {lines[flags.argmax()]}: {cause}")
    *earlier, final = np.unique(table[:, 0], return_counts=True)[1]
    if set(earlier) == {RECEIVERS_PER_SOURCE * len(np.unique(table[:, 2]))} and final < earlier[0]:
        raise ScatterfillError(f"the file is truncated: its last source has {final} rows, the others {earlier[0]}")
    return lines, table


def _calibrated(scattered: np.ndarray, incident: np.ndarray, k: float) -> np.ndarray:
    """Scale each source to a line source by its field at the opposite receiver, then both ends to the far field."""
    sources = np.arange(SOURCES)
    opposite = incident[sources, (sources * (RECEIVERS // SOURCES) + RECEIVERS // 2) % RECEIVERS]
    measured = ~np.isnan(scattered).all(1)
    if (lacking := measured & ~(abs(opposite) > 0)).any():
        raise ScatterfillError(
            f"source {lacking.argmax() + 1} cannot be calibrated: the opposite receiver has no incident field"
        )
    span = SOURCE_RADIUS + RECEIVER_RADIUS
    scale = 0.25j * hankel1(0, k * span) / gamma(k) * np.sqrt(SOURCE_RADIUS * RECEIVER_RADIUS) * np.exp(-1j * k * span)
    return scattered * (scale / np.where(measured, opposite, 1))[:, None]

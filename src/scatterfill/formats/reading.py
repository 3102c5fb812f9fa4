"""Loading a measurement from a file of any format."""

from importlib import import_module
from pathlib import Path

from scatterfill.errors import ScatterfillError
from scatterfill.formats.source import Options, reading
from scatterfill.measurement.measurement import Measurement

READERS = {".npz": "npz", ".mat": "mat", ".csv": "csv_rows", ".tsv": "csv_rows", ".exp": "fresnel", ".txt": "fresnel"}


def load(
    path: str | Path,
    *,
    frequency: float | None = None,
    k: float | None = None,
    angles: str | None = None,
    conjugate: bool = False,
    transpose: bool = False,
    bc: str | None = None,
    impedance: float | None = None,
) -> Measurement:
    """Read a .npz, .mat, CSV or Institut Fresnel file, or a Zarr folder. Options override the file.

    `frequency` (GHz) or `k` chooses among several frequencies, or else sets the wave number. `angles` is the file's
    unit, "degrees" or "radians". `conjugate` is for the time factor exp(+iωt), `transpose` for rows of observations.
    """
    path = Path(path)
    with reading(path):
        reader = import_module(f"scatterfill.formats.{_format(path)}")
        fields = reader.read(path, Options(frequency, k, angles, conjugate, transpose))
        if impedance is not None or bc not in (None, "impedance"):
            fields["impedance"] = impedance
        if impedance is not None or bc is not None:
            fields["bc"] = bc
        return Measurement(**fields)


def _format(path: Path) -> str:
    suffix = path.suffix.lower()
    if path.is_dir():
        return "zarr_store"
    if suffix not in READERS:
        raise ScatterfillError(f"unknown format; the name must end in {', '.join(READERS)}, or be a Zarr folder")
    if suffix == ".txt" and not import_module("scatterfill.formats.fresnel").recognises(path):
        return "csv_rows"
    return READERS[suffix]

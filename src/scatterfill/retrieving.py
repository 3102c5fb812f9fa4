"""`retrieve`: from one incomplete measurement to the full far field, the obstacle, and how far to trust both."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from scatterfill.devices import require_device
from scatterfill.errors import ScatterfillError
from scatterfill.formats import load
from scatterfill.imaging import locate
from scatterfill.inversion.refiner import HOPELESS, Refiner
from scatterfill.inversion.series import Sampler
from scatterfill.learning.model import Model
from scatterfill.measurement.estimates import Estimates
from scatterfill.measurement.measurement import Measurement, noise_level
from scatterfill.numbers import percent
from scatterfill.ondemand import models
from scatterfill.ondemand.frame import Frame, frames
from scatterfill.physics import DIRECTIONS, MAX_DIRECTIONS, circle
from scatterfill.shapes.curves import as_xy
from scatterfill.shapes.families import Family
from scatterfill.solver import harmonics

MAX_EFFORT = 16
MIN_ENTRIES = 8


@dataclass(eq=False, kw_only=True)
class Retrieval(Measurement):
    """`msr` is the complex far field on the full circle. Errors and misfits are relative, in the Frobenius norm."""

    predicted: np.ndarray  # the input's own array, with its gaps filled
    boundary: np.ndarray  # x, y rows
    boundary_std: np.ndarray  # along the normal
    std: np.ndarray  # of each entry of msr
    misfit: float  # of the boundary's field, on the measured entries
    noise_estimate: float  # the part of the misfit that is noise
    error_estimate: float  # the expected error of msr
    explained: bool  # whether the boundary accounts for the data
    located: bool  # false for moduli, which leave the position open
    verdict: str


def _verdict(misfit: float, noise: float, error: float, explained: bool, located: bool) -> str:
    grade = "Poor" if error > 0.3 else "Rough" if error > 0.1 or not explained else "Good"
    verdict = f"{grade} fit: misfit {percent(misfit)}, noise {percent(noise)}, expected error {percent(error)}."
    if not explained:
        verdict += " No single shape explains the data down to their noise."
    if not located:
        verdict += " Moduli cannot locate an obstacle: its position is unknown, and the result assumes it is centred."
    return verdict


def _result(measurement: Measurement, frame: Frame, found: Estimates, directions: int | None) -> Retrieval:
    """Leave the frame."""
    msr, outline, band, std, misfit, noise, error, explained = (value[0] for value in vars(found).values())
    a, boundary = frame.acquisition(measurement), outline / frame.scale + frame.centre
    everywhere = Sampler(replace(a, mask=np.ones_like(a.mask)), len(msr)).matrices(msr)
    everywhere *= frame.factors(a.incident, a.observation)
    needed = int(harmonics.enough_directions(measurement.k * abs(boundary).max(), 1e-6))
    angles = circle(directions or min(max(DIRECTIONS, needed), MAX_DIRECTIONS))
    spread = harmonics.interpolation(len(msr), angles)
    return Retrieval(
        spread @ msr @ spread.T * frame.factors(angles, angles),
        measurement.k,
        angles,
        angles,
        measurement.bc,
        measurement.impedance,
        noise=float(error),
        predicted=np.where(a.mask, measurement.msr, everywhere if a.phased else abs(everywhere)),
        boundary=as_xy(boundary),
        boundary_std=band / frame.scale,
        std=np.sqrt((spread @ std**2 @ spread.T).clip(std.min() ** 2, None) / frame.scale),
        misfit=float(misfit),
        noise_estimate=float(noise),
        error_estimate=float(error),
        explained=bool(explained),
        located=a.phased,
        verdict=_verdict(misfit, noise, error, explained, a.phased),
    )


def plan(measurement: Measurement, model: Model | None) -> tuple[Measurement, list[Frame]]:
    """The data as the model wants them, and the frames to try. Raises, quickly, if they cannot be retrieved."""
    if (count := measurement.acquisition.mask.sum()) < MIN_ENTRIES:
        raise ScatterfillError(f"retrieval needs at least {MIN_ENTRIES} measured entries, and there are {count}")
    if model is None:
        return measurement, frames(measurement)
    arranged = models.arranged_for(model, measurement)
    movable = Family.build(model.family).free_centre and model.acquisition.phased
    return arranged, [Frame(measurement.k, 1, locate(measurement)[0] if movable else 0j)]


def retrieve(
    data: Measurement | str | os.PathLike[str],
    *,
    model: Model | str | os.PathLike[str] | None = None,
    noise: float | None = None,
    bc: str | None = None,
    impedance: float | None = None,
    frequency: float | None = None,
    directions: int | None = None,
    effort: int = 1,
    device: str = "cpu",
) -> Retrieval:
    """Retrieve a measurement, or the file that holds it (`load` has more options for files).

    Without `model`, a study's model folder, a network is trained for the set-up and cached. `noise` is estimated if
    not given. A higher `effort` trains longer and searches wider. `device` is where that network is trained.
    """
    if isinstance(data, Measurement):
        measurement = data if bc is None and impedance is None else _with_condition(data, bc, impedance)
    elif isinstance(data, str | os.PathLike):
        measurement = load(Path(data), frequency=frequency, bc=bc, impedance=impedance)
    else:
        raise ScatterfillError(f"retrieve takes a file or a Measurement(msr, k), not a {type(data).__name__}")
    noise = measurement.noise if noise is None else noise_level(noise)
    if noise is not None and noise > 2:
        raise ScatterfillError(f"noise is a fraction, such as 0.05 for 5 %, not {noise:g}")
    if not 1 <= effort <= MAX_EFFORT:
        raise ScatterfillError(f"effort must be from 1 to {MAX_EFFORT}, not {effort}")
    if directions is not None and not 1 <= directions <= MAX_DIRECTIONS:
        raise ScatterfillError(f"directions must be from 1 to {MAX_DIRECTIONS}, not {directions}")
    require_device(device)
    given = model if model is None or isinstance(model, Model) else models.from_study(Path(model))
    arranged, candidates = plan(measurement, given)
    results = []
    for frame in candidates:
        acquisition = frame.acquisition(arranged)
        network = given or models.trained_for(acquisition, effort, device)
        count = max(DIRECTIONS, int(harmonics.enough_directions(1.5 * frame.k * network.weights["radius"], 1e-8)))
        with threadpool_limits(1):
            found = Refiner(network, acquisition, count, noise=noise, effort=effort)(frame.entries(arranged)[None])
        results.append(_result(measurement, frame, found, directions))
        if results[-1].misfit ** 2 - results[-1].noise_estimate ** 2 < HOPELESS**2:
            break
    return min(results, key=lambda result: result.misfit)


def _with_condition(measurement: Measurement, bc: str | None, impedance: float | None) -> Measurement:
    kept = measurement.impedance if bc == "impedance" and impedance is None else impedance
    return replace(measurement, bc=bc or "impedance", impedance=kept)

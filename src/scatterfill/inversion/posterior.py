"""From fitted shapes to full matrices, with the uncertainty that the linearised posterior gives them."""

from dataclasses import dataclass

import numpy as np

from scatterfill.arrays import batches, host, like, single
from scatterfill.inversion.fitting import COARSEST, FINEST, Fit
from scatterfill.physics import circle, translation
from scatterfill.shapes.curves import as_xy
from scatterfill.solver import harmonics
from scatterfill.solver.batch import Solver, batch_size
from scatterfill.solver.waves import Waves

TEMPERATURE = 4  # Laplace's evidence is rough, so rival shapes are given more weight than it says


@dataclass
class Posterior:
    """One row for each measurement."""

    msr: np.ndarray
    variance: np.ndarray  # of each entry
    boundary: np.ndarray  # x + iy
    boundary_variance: np.ndarray  # along the normal


def _moments(outlines: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Outward normals times the length that each point stands for, the areas, and the centroids."""
    normals = -0.5j * (np.roll(outlines, -1, -1) - np.roll(outlines, 1, -1))
    swept = (outlines.conj() * normals).real
    return normals, swept.sum(-1, keepdims=True) / 2, 2 / 3 * (outlines * swept).sum(-1) / swept.sum(-1)


def posterior(fit: Fit, directions: int, centred: bool) -> Posterior:
    """If `centred`, the data cannot place the obstacle, and all is given for its centroid at the origin."""
    problem, space, shapes = fit.problem, fit.space, fit.shapes
    k, outlines = problem.acquisition.physics.k, space.outlines(shapes)
    normals, areas, centroids = _moments(outlines)
    # [shape, parameter, point]: how far each parameter pushes the boundary out, times the points' lengths
    moves = space.outlines(space.basis)
    pushes = np.einsum("pnc,snc->spn", as_xy(moves), as_xy(normals), optimize=True)
    precision = fit.state.hessian / fit.variance[:, None, None] + np.eye(len(space.basis))
    if centred:
        drift = space.scales[..., None] * pushes @ ((outlines - centroids[:, None]) / areas)[..., None]
        precision += (1e3 * k) ** 2 * (drift @ drift.conj().mT).real
    values, vectors = np.linalg.eigh(precision)
    deviations = vectors.mT / np.sqrt(values.clip(1, None))[..., None] * space.scales[:, None]  # independent draws

    tol = float(np.clip(fit.misfit.min() / 300, FINEST, COARSEST / 10))
    count = int(harmonics.enough_directions(k * abs(outlines).max(), tol))
    waves, to_output = Waves(circle(count)), harmonics.interpolation(count, circle(directions))
    # The variance has twice the bandwidth of the field.
    doubling, doubled = (
        harmonics.interpolation(count, circle(2 * count)),
        harmonics.interpolation(2 * count, circle(directions)),
    )
    msr, variance = np.empty((len(fit), directions, directions), complex), np.empty((len(fit), directions, directions))
    for solution, motions in space.solve(
        shapes, Solver(problem.acquisition.physics, waves, waves), tol, problem.device
    ):
        assert solution.derivative is not None
        msr[solution.rows] = host(harmonics.transformed(solution.msr, to_output, to_output))
        for part in batches(np.arange(len(solution.rows)), batch_size(motions, len(motions) * count**2)):
            rows = solution.rows[part]
            draws = like(motions, deviations[rows].astype(complex)) @ motions
            changes = harmonics.transformed(
                single(solution.derivative[part[0] : part[-1] + 1].jacobian(draws)), doubling, doubling
            )
            power = harmonics.transformed((changes.real**2 + changes.imag**2).sum(1), doubled, doubled)
            variance[rows] = host(power.clip(0, None))
    if centred:
        msr *= translation(k, -centroids, circle(directions), circle(directions))
        outlines = outlines - centroids[:, None]
    return Posterior(msr, variance, outlines, ((deviations @ pushes) ** 2).sum(1) / abs(normals) ** 2)


def mixture(rivals: list[Fit], handicaps: np.ndarray, directions: int, centred: bool) -> Posterior:
    """Average the rival shapes of one measurement by their evidence. The boundary is that of the first."""
    weights = np.exp(-handicaps / (2 * TEMPERATURE))
    parts = [posterior(fit, directions, centred) for fit, weight in zip(rivals, weights, strict=True) if weight > 0.01]
    shares = list(zip(weights / weights[: len(parts)].sum(), parts, strict=False))
    msr, boundary = sum(share * part.msr for share, part in shares), parts[0].boundary
    variance = sum(share * (part.variance + abs(part.msr - msr) ** 2) for share, part in shares)
    spread = np.zeros(boundary.shape)
    for share, part in shares:
        distances = abs(boundary[0, :, None] - part.boundary[0])
        spread += share * (distances.min(1) ** 2 + part.boundary_variance[0, distances.argmin(1)])
    return Posterior(np.asarray(msr), np.asarray(variance), boundary, spread)

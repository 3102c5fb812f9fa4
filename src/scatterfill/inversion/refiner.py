"""The method `refined`: from the network's guesses to shapes that explain the data, and how far to trust them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scatterfill.arrays import energy
from scatterfill.errors import ScatterfillError
from scatterfill.inversion.fitting import Fit
from scatterfill.inversion.guesses import Guesser
from scatterfill.inversion.posterior import Posterior, mixture, posterior
from scatterfill.inversion.problem import Problem
from scatterfill.inversion.search import FINEST, Search, ranked
from scatterfill.inversion.series import Sampler, SeriesFit, disc_power
from scatterfill.learning.model import Model
from scatterfill.measurement.acquisition import Acquisition
from scatterfill.measurement.estimates import Judged
from scatterfill.physics import circle, translation
from scatterfill.solver.harmonics import resampled

# Bounds on the misfit beyond the noise: the solver's own error, a shape that misses some, one that misses much.
EXACT, POOR, HOPELESS = 1e-6, 0.05, 0.35
STARTS = 24
TILTED = 1  # radians of phase on the largest obstacle, up to which a network copes with other angles
CAUTION = 1.15  # on the linearised posterior, whose error would exceed twice its expectation in one case of twenty


class Retry(NamedTuple):
    """More starts within a family, for fits that miss by at most `within`, and by more than a chance of these odds."""

    starts: int
    patience: int
    within: float
    odds: float


RARE = 1e-6  # retries and searches cost a thousand plain fits, so noise alone should almost never start one
# A narrow miss is likely a false minimum. The true one converges more slowly, and may lie along a valley from another.
RETRIES = Retry(16, 3, np.inf, 1e-3), Retry(64, 10, 0.1, RARE), Retry(8, 5, 0.1, RARE)


def _misses(fit: Fit, odds: float) -> np.ndarray:
    return ~(fit.problem.excess(fit.state, odds) <= EXACT**2 * fit.data.power)


class Refiner:
    """Retrieves measurements of `acquisition`. The model was trained for it, or for its `thinned` form."""

    def __init__(
        self,
        model: Model,
        acquisition: Acquisition,
        directions: int,
        *,
        noise: float | None = None,
        effort: int = 1,
        device: str = "cpu",
    ) -> None:
        self.guesser, self.directions, self.effort = Guesser(model), directions, effort
        self.problem = Problem(acquisition, self.guesser.radius, noise, device)
        thin, self.searched = acquisition.thinned()
        self.inputs = self.searched if model.acquisition.mask.sum() < len(self.searched) else slice(None)
        # The search makes many small solves, for which a GPU is no help.
        same = device == "cpu" and self.searched.all()
        self.thin = self.problem if same else Problem(thin, self.guesser.radius, noise)

    def __call__(self, entries: np.ndarray) -> Judged:
        entries = entries.astype(np.result_type(entries, float), copy=False)
        left, parts = np.ones(len(entries), bool), []
        if not self.guesser.free_centre:  # a family narrow enough to be a prior of its own
            fit = self._within_family(entries)
            left = _misses(fit, RARE)
            if len(rows := np.flatnonzero(~left)):
                parts.append(_judged(fit[rows], posterior(fit[rows], self.directions, centred=False)))
        parts += [self._anywhere(entries[row]) for row in np.flatnonzero(left)]
        return parts[0] if len(parts) == 1 else Judged.joined(parts, np.argsort(np.argsort(left, kind="stable")))

    def _within_family(self, entries: np.ndarray) -> Fit:
        guesses = self.guesser.propose(entries[:, self.inputs]).curves
        fit = self._best_of(guesses, entries)
        for starts, patience, within, odds in RETRIES:
            if len(rows := np.flatnonzero(_misses(fit, odds) & (fit.unexplained <= within))):
                scattered = self.guesser.scattered(guesses[rows], starts * self.effort)
                again = self._best_of(np.hstack([scattered, fit[rows].along_valleys()]), entries[rows], patience)
                better = again.state.squares < fit.state.squares[rows]
                fit[rows[better]] = again[better]
        return fit

    def _best_of(self, guesses: np.ndarray, entries: np.ndarray, patience: int = 3) -> Fit:
        """Start from each guess [measurement, guess, mode], and drop the worse half every `patience` steps."""
        count, starts = guesses.shape[:2]
        space = self.guesser.family_space(count * starts)
        fit = Fit.start(self.problem, space, guesses.reshape(count * starts, -1), self.problem.data(entries))
        while starts > 1:
            order = fit.improve(patience).state.squares.reshape(count, starts).argsort(1)[:, : starts // 2]
            fit, starts = fit[(order + starts * np.arange(count)[:, None]).ravel()], starts // 2
        return fit.improve(30)

    def _as_trained(self, entries: np.ndarray) -> np.ndarray:
        """The network's input. It knows antennas about the obstacle, and those off centre see it from other angles."""
        a = self.thin.acquisition
        tilt = abs(a.hub) / a.inner_radius
        if not a.phased or tilt * a.physics.k * self.guesser.radius < TILTED:
            return entries[self.inputs]
        series = SeriesFit(a, disc_power(a.physics.k * self.guesser.radius))
        msr, _ = series(entries[None, self.searched], self.directions)
        return Sampler(self.guesser.acquisition, self.directions)(msr)[0]

    def _anywhere(self, entries: np.ndarray) -> Judged:
        starts, centre, proposal = self.guesser.starts(self._as_trained(entries), STARTS * self.effort)
        rivals = Search(self.thin, entries[self.searched], self.effort).run(starts)
        if not rivals:
            raise ScatterfillError("no obstacle inside the antennas comes near the data; check k, the radii and units")
        if self.thin is not self.problem:
            rivals = [
                Fit.start(self.problem, fit.space, fit.shapes, self.problem.data(entries[None])).improve(5, FINEST)
                for fit in rivals[:3]
            ]
        rivals, handicaps = ranked(rivals)
        a = self.problem.acquisition
        estimates = _judged(rivals[0], mixture(rivals, handicaps, self.directions, centred=not a.phased))
        if rivals[0].unexplained[0] <= POOR:
            return estimates
        angles = circle(self.directions)
        network = resampled(proposal.msr[None], self.directions) * translation(a.physics.k, centre, angles, angles)
        return self._without_shape(entries, estimates, network, float(proposal.error), rivals[0].unexplained[0])

    def _without_shape(
        self, entries: np.ndarray, fitted: Judged, network: np.ndarray, error: float, unexplained: float
    ) -> Judged:
        """No shape explains the data: take the network's matrix if it is nearer, and bend the result towards them."""
        sampler = Sampler(self.problem.acquisition, self.directions)
        candidates = np.concatenate([fitted.msr, network])
        residuals = entries - sampler(candidates)
        best = int((energy(residuals) * [1, 2]).argmin())  # with its many more freedoms, it must be clearly nearer
        msr = candidates[best, None]
        if self.problem.acquisition.phased:
            # Unless the shape has missed whole parts of the scene, what is left over comes from where it stands.
            radius = self.problem.radius if unexplained > HOPELESS else 1.1 * abs(fitted.boundary).max()
            series = SeriesFit(self.problem.acquisition, disc_power(self.problem.acquisition.physics.k * radius))
            msr = msr + series(residuals[best, None], self.directions, least_noise=0.5)[0]
        estimate = np.maximum(fitted.error_estimate, error * best)
        std = fitted.std * (estimate * np.sqrt(energy(msr) / energy(fitted.std)))[:, None, None]
        return replace(fitted, msr=msr, std=std, error_estimate=estimate, explained=np.array([False]))


def _judged(fit: Fit, belief: Posterior) -> Judged:
    """What a shape fails to explain where it was measured, it is expected to miss twice over elsewhere."""
    scale, totals = energy(belief.msr), belief.variance.sum((1, 2))
    floor = 4 * fit.unexplained**2 + 1e-14
    estimate = np.sqrt(CAUTION**2 * totals / scale + floor)
    capped = estimate.clip(None, 1.4)  # as far apart as two unrelated matrices
    std = belief.variance
    std += (floor * scale / (CAUTION**2 * std[0].size))[:, None, None]
    std *= (CAUTION * capped / estimate)[:, None, None] ** 2
    return Judged(
        msr=belief.msr,
        boundary=belief.boundary,
        boundary_std=CAUTION * np.sqrt(belief.boundary_variance),
        std=np.sqrt(std, out=std),
        misfit=fit.misfit,
        noise=np.sqrt(fit.state.white * fit.problem.count / fit.data.power),
        error_estimate=capped,
        explained=np.ones(len(fit), bool),
    )

"""Find the shapes that explain one measurement, with no family to rely on."""

from collections import defaultdict

import numpy as np

from scatterfill.inversion import hypotheses, outlines
from scatterfill.inversion.fitting import Fit
from scatterfill.inversion.problem import Problem
from scatterfill.shapes import curves

MAX_CORNERS, MAX_FOLDS = 8, 6
RIVALS = 8
GOOD = 1e-3  # misfit beyond the noise
FINEST = 1e-5  # no hypothesis is expected to be exact


def ranked(fits: list[Fit]) -> tuple[list[Fit], np.ndarray]:
    """Single shapes, most probable first, and by how much each is less so in units of χ²."""
    variance = min(fit.variance[np.isfinite(fit.state.squares)].min(initial=1e300) for fit in fits)
    surprises = np.concatenate([fit.surprise(variance) for fit in fits])
    singles = [fit[row : row + 1] for fit in fits for row in range(len(fit))]
    order = [index for index in np.argsort(surprises) if np.isfinite(surprises[index])]
    return [singles[index] for index in order], surprises[order] - surprises[order[:1]]


def _distinct(fits: list[Fit], count: int) -> list[Fit]:
    """The best shapes, without those that repeat a better one."""
    kept: list[Fit] = []
    for fit in ranked(fits)[0] if fits else []:
        if len(kept) < count and not any(_alike(fit, better) for better in kept):
            kept.append(fit)
    return kept


def _alike(first: Fit, second: Fit) -> bool:
    if _kind(first) != _kind(second):
        return False
    a, b = first.outline, second.outline
    return bool(abs(a[::4, None] - b).min(1).max() < min(0.25 / first.problem.acquisition.physics.k, 0.04 * a.std()))


def _kind(fit: Fit) -> tuple[type, bytes]:
    scales = fit.space.scales[0]
    return type(fit.space), (scales / scales.max()).round(6).tobytes()


class Search:
    """Successive halving over starts and hypotheses. `effort` multiplies the number of both that are followed."""

    def __init__(self, problem: Problem, entries: np.ndarray, effort: int = 1) -> None:
        self.problem, self.data, self.effort = problem, problem.data(entries[None]), effort
        self.order = int(np.clip(problem.acquisition.physics.k * problem.radius, 12, 24))
        self.priors = hypotheses.curve_priors(self.order)

    def run(self, starts: np.ndarray) -> list[Fit]:
        """The best rivals. The second half of the starts is used only if the first explains the data badly."""
        rivals: list[Fit] = []
        for some in np.array_split(curves.resized(starts, self.order), 2):
            rivals = _distinct(rivals + self._round(some), RIVALS)
            if rivals and rivals[0].unexplained[0] < GOOD:
                break
        return rivals

    def _round(self, starts: np.ndarray) -> list[Fit]:
        leads = self._curves(starts, self.priors[:1], 3 * self.effort)[: 2 * self.effort]
        if not leads:
            return []
        best = leads[0].outline
        # A lead may have gone astray in the shadow, so the network's own best guess is made into polygons too.
        seeds = [*(fit.outline for fit in leads), curves.sample(starts[0], 256)]
        corners = [polygon for seed in seeds for polygon in outlines.simplified(seed, MAX_CORNERS)]
        polygons = self._varied(self._polygons(corners + outlines.hollowed(outlines.simplified(best, 4)[0])), leads[0])
        box = Fit.start(self.problem, *hypotheses.rectangle(best), self.data).improve(10, FINEST)
        smooth = self._under_each_prior([*leads, *polygons[:1]]) + self._symmetric(best)
        finalists = _distinct([*leads, *polygons, box, *smooth, *self._flawed(smooth)], RIVALS)
        return [fit.improve(20, FINEST) for fit in finalists]

    def _under_each_prior(self, fits: list[Fit]) -> list[Fit]:
        starts = curves.by_arclength(np.array([fit.outline for fit in fits]), self.order)
        return self._curves(starts.repeat(len(self.priors), 0), np.tile(self.priors, (len(fits), 1)), 6 * self.effort)

    def _flawed(self, smooth: list[Fit]) -> list[Fit]:
        """The best of the simple curves, each allowed to depart from its kind."""
        fits = []
        for fit in _distinct([fit for fit in smooth if hypotheses.is_restricted(fit.space)], self.effort):
            priors = hypotheses.flawed_priors(fit.space, self.priors[0])
            fits += self._curves(fit.shapes.repeat(len(priors), 0), priors, len(priors))
        return fits

    def _varied(self, polygons: list[Fit], lead: Fit) -> list[Fit]:
        """Climb from polygon to neighbouring polygon for as long as that helps and polygons are in the running."""
        tried: list[Fit] = []
        for _ in range(4 * self.effort):
            fresh = [fit for fit in polygons[: self.effort] if not any(_alike(fit, other) for other in tried)]
            if not fresh or (tried and polygons[0].unexplained[0] > 2 * lead.unexplained[0] + GOOD):
                break
            tried += fresh
            varied = [p for fit in fresh for p in outlines.neighbours(fit.shapes[0]) if len(p) <= MAX_CORNERS]
            polygons = _distinct(polygons + self._polygons(varied), 3 * self.effort)
        return polygons

    def _symmetric(self, outline: np.ndarray) -> list[Fit]:
        """Curves with a rotational symmetry. It leaves few modes free, so they may reach twice as high."""
        a, fits = self.problem.acquisition, []
        lit = (np.exp(1j * a.observation) - np.exp(1j * a.incident)[:, None])[a.mask].sum()
        for folds in range(2, MAX_FOLDS + 1):
            prior = hypotheses.symmetric_prior(2 * self.order, folds)
            starts = curves.by_arclength(outlines.repeated(outline, lit, folds), 2 * self.order)
            starts = curves.untangled(starts * (prior > 0))
            fit = Fit.start(self.problem, hypotheses.curve_space(starts, prior), starts, self.data)
            fits.append(fit[fit.state.squares.argsort()[: self.effort]])
        return self._race(fits, self.effort)

    def _curves(self, starts: np.ndarray, priors: np.ndarray, keep: int) -> list[Fit]:
        starts = curves.untangled(starts * (priors > 0))
        return self._race([Fit.start(self.problem, hypotheses.curve_space(starts, priors), starts, self.data)], keep)

    def _polygons(self, starts: list[np.ndarray]) -> list[Fit]:
        groups = defaultdict(list)
        for corners in starts:
            groups[len(corners)].append(corners)
        batches = map(np.array, groups.values())
        fits = [Fit.start(self.problem, hypotheses.polygon_space(b), b, self.data) for b in batches]
        return self._race(fits, 3 * self.effort)

    def _race(self, fits: list[Fit], keep: int) -> list[Fit]:
        finalists = _distinct([fit.improve(6, FINEST) for fit in fits], keep)
        return _distinct([fit.improve(14, FINEST) for fit in finalists], keep)

"""Where refinement starts: the compact network's guesses, and the family's prior."""

import numpy as np

from scatterfill.arrays import energy
from scatterfill.inversion.series import Sampler
from scatterfill.inversion.spaces import CurveSpace
from scatterfill.learning.compact import Proposal, propose
from scatterfill.learning.model import Model
from scatterfill.physics import circle, translation
from scatterfill.shapes import curves
from scatterfill.shapes.families import Family


class Guesser:
    """A compact model, asked for shapes."""

    def __init__(self, model: Model) -> None:
        self.weights, self.acquisition = model.weights, model.acquisition.trimmed()
        self.free_centre = Family.build(model.family).free_centre
        self.radius = float(self.weights["radius"])
        self.sampler = Sampler(self.acquisition, len(self.weights["msr_mean"]))

    def propose(self, entries: np.ndarray) -> Proposal:
        proposal = propose(self.weights, entries)
        flat = proposal.curves.reshape(-1, proposal.curves.shape[-1])
        return proposal._replace(curves=curves.untangled(flat).reshape(proposal.curves.shape))

    def family_space(self, count: int) -> CurveSpace:
        mean, basis = self.weights["shape_mean"].view(complex), self.weights["shape_basis"].view(complex)
        scales = np.sqrt(energy(basis))
        return CurveSpace(basis / scales[:, None], np.tile(mean, (count, 1)), np.tile(scales, (count, 1)))

    def scattered(self, guesses: np.ndarray, count: int) -> np.ndarray:
        """`count` starts for each measurement, drawn from the family about its guesses but keeping their size."""
        basis = self.weights["shape_basis"].view(complex)
        draws = np.random.default_rng(0).standard_normal((count, len(basis) - 1))
        return guesses[:, np.arange(count) % guesses.shape[1]] + 0.6 * draws @ basis[1:]

    def starts(self, entries: np.ndarray, count: int) -> tuple[np.ndarray, complex, Proposal]:
        """Curves from which to search, best first; and the network's best proposal, with the centre it is about.

        Phased data can be moved at no cost, so the network is asked about many centres and judged by its misfits.
        """
        a, centres, moved = self.acquisition, np.zeros(1, complex), entries[None]
        if a.phased:
            centres = np.concatenate([0.2 * self.radius * n * np.exp(1j * circle(6 * n or 1)) for n in range(6)])
            moved = entries * translation(a.physics.k, -centres, a.incident, a.observation)[:, a.mask]
        proposal = propose(self.weights, moved)
        order = energy(self.sampler(proposal.msr) - moved).argsort()
        guesses = curves.moved(proposal.curves[order], centres[order, None]).reshape(-1, proposal.curves.shape[-1])
        if len(guesses) < count:
            guesses = np.concatenate([guesses, self.scattered(guesses[None], count - len(guesses))[0]])
        return guesses[:count], centres[order[0]], Proposal(*(part[order[0]] for part in proposal))

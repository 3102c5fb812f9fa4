"""The direct combined-field equation for every boundary condition, with its far field and shape derivative.

The total field u and its flux q = |dz| ∂_ν u satisfy

    (I + K′ − iηS) q − (T + iη(I − K)) u = 2 (∂_ν − iη) u_i,

which is uniquely solvable at every k. Sound-soft means u = 0; otherwise q = −ikλ|dz| u, with λ = 0 for sound-hard.
"""

from dataclasses import dataclass

import numpy as np

from scatterfill.arrays import Array, contiguous, like, namespace, real_times, single
from scatterfill.physics import Physics, gamma
from scatterfill.solver import linear, pairs
from scatterfill.solver.boundary import Boundary, differentiation, log_weights
from scatterfill.solver.waves import Waves


@dataclass(frozen=True)
class Derivative:
    """How the matrix changes as the nodes move by h: dF[i, j] = Σ_n Re(h conj(normals))[n] left[n, i] right[n, j].

    The node index n runs round the boundary once for sound-soft obstacles and twice for the others.
    """

    normals: Array
    left: Array
    right: Array

    def __getitem__(self, scenes: slice) -> "Derivative":
        return Derivative(self.normals[scenes], self.left[scenes], self.right[scenes])

    def displacements(self, motions: Array) -> Array:
        """Normal displacements [scene, parameter, n] for motions [parameter, node]."""
        rounds = self.left.shape[1] // motions.shape[-1]
        return namespace(motions).tile((motions * self.normals.conj()[:, None]).real, (1, 1, rounds))

    def jacobian(self, motions: Array) -> Array:
        """dF [scene, parameter, incident, observation]."""
        weighted = self.displacements(motions)[:, :, None] * contiguous(self.left.mT)[:, None]
        scenes, parameters, rows, nodes = weighted.shape
        return (weighted.reshape(scenes, -1, nodes) @ self.right).reshape(scenes, parameters, rows, -1)

    def jacobian_at(self, motions: Array, rows: Array, columns: Array) -> Array:
        """dF [scene, parameter, entry] for listed entries, in single precision."""
        products = contiguous(single(self.left.mT))[:, rows]
        products *= contiguous(single(self.right.mT))[:, columns]
        return single(self.displacements(motions)) @ products.mT


class Equation:
    """The discretised equation on a batch of boundaries."""

    def __init__(self, boundary: Boundary, physics: Physics) -> None:
        self.boundary, self.k, self.soft = boundary, physics.k, physics.bc == "soft"
        self.impedance = physics.impedance or 0.0
        k, z, dz, xp = physics.k, boundary.z, boundary.dz, namespace(boundary.z)
        self.speed = abs(dz)
        self.coupling = self._coupling()
        weights = log_weights(boundary.counts)
        self.matrix, layer, self.cauchy = pairs.fill(k * z, k * dz, self.coupling, weights, not self.soft)
        if self.soft:
            return
        # T = d/ds S d/ds + k² ν·Sν by Maue's identity, and K is the transpose of the K′ in the matrix at hand.
        combined, coupling = self.matrix, self.coupling[..., None]
        vectors = xp.stack([k * dz.real, k * dz.imag, self.coupling], -1)
        self.matrix = self._along(self._along(layer).mT)
        layer *= vectors @ vectors.mT
        self.matrix -= layer
        self.matrix += 1j * coupling * combined.mT
        self.matrix.reshape(len(z), -1)[:, :: z.shape[1] + 1] -= 2j * self.coupling
        if self.impedance:
            self.matrix -= 1j * k * self.impedance * self.speed[:, None] * combined

    def _coupling(self) -> Array:
        """η|dz|. Any positive function will do; a constant keeps the square root in |dz| from slowing convergence."""
        coupling, start = namespace(self.speed).empty_like(self.speed), 0
        for count in self.boundary.counts:
            speed = self.speed[:, start : start + count]
            mean = speed.mean(-1)[:, None]
            eta = (2 * np.pi / (count * mean)).clip(self.k, None)  # η = k would vanish on a tiny obstacle
            coupling[:, start : start + count] = eta * (speed if self.boundary.graded else mean)
            start += count
        return coupling

    def _along(self, values: Array) -> Array:
        return real_times(like(values, differentiation(self.boundary.counts)), values)

    def traces(self, waves: Waves) -> tuple[Array, Array]:
        return waves.on(self.boundary.z, self.boundary.dz, self.k)

    def solve(self, traces: tuple[Array, Array]) -> Array:
        """Half the unknown (q if sound-soft, else u) [scene, node, wave]. This uses up the matrix."""
        values, fluxes = traces
        return linear.solve(self.matrix, fluxes - 1j * self.coupling[..., None] * values)

    def far_field(self, density: Array, reversed_receivers: tuple[Array, Array]) -> Array:
        values, fluxes = reversed_receivers
        if self.impedance:
            fluxes = fluxes + 1j * self.k * self.impedance * self.speed[..., None] * values
        weights = (values if self.soft else fluxes).mT
        integrals = weights @ density if weights.dtype == density.dtype else real_times(weights, density)
        return (-2 if self.soft else 2) * gamma(self.k) * integrals.mT

    def derivative(self, sources: Array, reversed_receivers: Array) -> Derivative:
        """From the solutions for the sources and the reversed receivers; no further solve is needed."""
        xp, dz, speed = namespace(sources), self.boundary.dz, self.speed
        scale = (4 * gamma(self.k) / speed**2)[..., None]
        if self.soft:
            return Derivative(-1j * dz, -scale * sources, reversed_receivers)
        curvature = (dz.conj() * self.boundary.ddz).imag / speed**3
        beta = 1j * self.k * self.impedance
        potential = 4 * gamma(self.k) * (beta * curvature - self.k**2 - beta**2)
        left = xp.concatenate([scale * self._along(sources), potential[..., None] * sources], 1)
        return Derivative(-1j * dz, left, xp.concatenate([self._along(reversed_receivers), reversed_receivers], 1))

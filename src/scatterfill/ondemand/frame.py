"""The frame in which an obstacle is retrieved: centred on it, and in the length unit of a model."""

from dataclasses import dataclass, replace

import numpy as np

from scatterfill.arrays import energy
from scatterfill.errors import ScatterfillError
from scatterfill.imaging import locate
from scatterfill.inversion.problem import solver_for
from scatterfill.measurement.acquisition import Acquisition
from scatterfill.measurement.measurement import Measurement
from scatterfill.physics import translation

# One family of shapes is simulated at each of these wave numbers; it reaches k × radius = 12.6 and 25.
TIERS = {5.5: 13.0, 11.0: 27.0}
LIMIT = 25


@dataclass(frozen=True)
class Frame:
    k: float  # in this frame
    scale: float  # its lengths over the user's
    centre: complex  # its origin, in the user's unit

    def acquisition(self, measurement: Measurement) -> Acquisition:
        a = measurement.acquisition
        source, receiver = (radius and radius * self.scale for radius in (a.source_radius, a.receiver_radius))
        physics = replace(a.physics, k=self.k)
        return replace(
            a, physics=physics, source_radius=source, receiver_radius=receiver, hub=-self.centre * self.scale
        )

    def factors(self, incident: np.ndarray, observation: np.ndarray) -> np.ndarray:
        """What takes a matrix from this frame to the user's."""
        return translation(self.k * self.scale, self.centre, incident, observation) / np.sqrt(self.scale)

    def entries(self, measurement: Measurement) -> np.ndarray:
        a = measurement.acquisition
        return a.observe(measurement.msr / self.factors(a.incident, a.observation))


def _equivalent_disc(measurement: Measurement) -> float:
    """k × the radius of the disc that scatters as much power into the measured directions."""
    a, kept = replace(measurement.acquisition, source_radius=None, receiver_radius=None).thinned()
    sizes = np.geomspace(0.1, 1.2 * LIMIT, 16)
    discs = solver_for(replace(a, physics=replace(a.physics, k=1))).far_fields(np.outer(sizes, [0, 0, 1 + 0j]), 1e-3)
    powers = np.maximum.accumulate(energy(a.observe(discs)))
    power = measurement.k * energy(measurement.acquisition.observe(measurement.msr)[None, kept])[0]
    return float(np.interp(power, powers, sizes)) * max(1, power / powers[-1])


def frames(measurement: Measurement) -> list[Frame]:
    """The frame for the obstacle's likely size, and the next one if the data leave that possible."""
    k, centre = measurement.k, 0j
    # The equivalent disc has from two thirds to all of the true radius, and an image from one side up to twice it.
    least = _equivalent_disc(measurement)
    most = 1.4 * least
    if measurement.acquisition.phased:
        centre, radius = locate(measurement)
        if measurement.impedance:  # an absorbing disc reflects too little to compare with
            least = min(least, 1.5 * k * radius)
        least, most = max(least, k * radius / 2.1), max(most, k * radius / 1.1)
    if least > max(TIERS.values()):
        raise ScatterfillError(
            f"k × radius appears to be {least:.3g} or more, and the limit is {LIMIT}; "
            "if the obstacle is not that large, check k and the scale of msr"
        )
    bounds = zip(TIERS.items(), [0, *TIERS.values()], strict=False)
    return [
        Frame(tier, k / tier, centre) for (tier, top), bottom in bounds if least <= top and max(least, most) > bottom
    ]

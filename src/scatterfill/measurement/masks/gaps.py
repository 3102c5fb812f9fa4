"""Single entries missing at random from the whole matrix."""

import numpy as np
from pydantic import Field, NonNegativeInt

from scatterfill.measurement.masks import Mask


class Gaps(Mask):
    missing: float = Field(0.5, ge=0, lt=1)  # the share of the entries
    seed: NonNegativeInt = 0

    def entries(self, directions: int) -> np.ndarray:
        ranks = np.random.default_rng(self.seed).permutation(directions**2).reshape(directions, directions)
        return ranks >= int(self.missing * directions**2)

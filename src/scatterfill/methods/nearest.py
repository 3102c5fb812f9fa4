"""The training sample whose measured entries are closest."""

import numpy as np

from scatterfill.arrays import as_real, energy
from scatterfill.learning.model import Model
from scatterfill.measurement.estimates import Estimates
from scatterfill.measurement.samples import Samples
from scatterfill.methods import Method, Retriever
from scatterfill.shapes.curves import sample


class Nearest(Method):
    def retriever(self, samples: Samples, model: Model | None, device: str) -> Retriever:
        def retrieve(entries: np.ndarray) -> Estimates:
            count, queries = len(entries), as_real(entries).astype(np.float32)
            closest, boundary = np.full(count, np.inf), np.empty((count, 256), complex)
            msr = np.empty((count, *samples.acquisition.mask.shape), np.complex64)
            for block in samples.blocks():
                distances = energy(block.entries) - 2 * queries @ as_real(block.entries).T
                better = distances.min(1) < closest
                best = distances.argmin(1)[better]
                closest[better] = distances[better, best]
                msr[better], boundary[better] = block.msr[best], sample(block.curves[best], 256)
            return Estimates(msr, boundary)

        return retrieve

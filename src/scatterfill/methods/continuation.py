"""The classical answer: analytic continuation by a regularised, band-limited and reciprocal Fourier fit."""

from typing import ClassVar

import numpy as np

from scatterfill.learning.model import Model
from scatterfill.measurement.estimates import Estimates
from scatterfill.measurement.samples import Samples, gather
from scatterfill.methods import Method, Retriever

TUNING_SAMPLES = 500


class Continuation(Method):
    needs_phases: ClassVar[bool] = True

    def retriever(self, samples: Samples, model: Model | None, device: str) -> Retriever:
        from scatterfill.inversion.series import SeriesFit, analysis

        # The band and the weight of each harmonic are tuned on the training samples.
        msr = gather(samples, TUNING_SAMPLES).msr
        count = msr.shape[1]
        modes = np.arange(-((count - 1) // 2), (count + 1) // 2)
        power = (abs(analysis(count, modes) @ msr @ analysis(count, modes).T) ** 2).mean(0)
        band = abs(modes) <= abs(modes[power.max(1) > 1e-12 * power.max()]).max()
        fit = SeriesFit(samples.acquisition, power[band][:, band])
        return lambda entries: Estimates(fit(entries, count))

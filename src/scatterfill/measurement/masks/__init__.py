"""Which entries are measured. A module here with a subclass of `Mask` is a mask that config.yaml can name."""

from abc import abstractmethod
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, SerializeAsAny

from scatterfill.settings import Plugin


class Mask(Plugin):
    @abstractmethod
    def entries(self, directions: int) -> np.ndarray:
        """A square array that is true where measured. Raises ValueError if the mask does not fit."""


AnyMask = Annotated[SerializeAsAny[Mask], BeforeValidator(Mask.build)]

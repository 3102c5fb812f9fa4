"""The model for a measurement: trained on demand, or a study's if it fits."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from scatterfill.errors import ScatterfillError
from scatterfill.learning.model import FORMAT, Model
from scatterfill.learning.run import Run
from scatterfill.measurement.acquisition import Acquisition
from scatterfill.measurement.measurement import Measurement
from scatterfill.methods.compact import Compact
from scatterfill.ondemand import bank
from scatterfill.ondemand.cache import cached
from scatterfill.settings import digest

SAMPLES = 96_000
NETWORK = Compact(epochs=16, batch_size=1024, learning_rate=0.03, width=160, inputs=256, guesses=4, shape_weight=2)


def _rounded(radius: float | None, k: float) -> float | None:
    """Antennas whose wave fronts are curved nearly alike can share a network, since it only proposes."""
    steps = round(250 / (k * radius)) if radius else 0
    return 250 / (k * steps) if steps else None


def trained_for(acquisition: Acquisition, effort: int, device: str) -> Model:
    thin, k = acquisition.thinned()[0], acquisition.physics.k
    incident, observation = ((angles % (2 * np.pi)).round(5) for angles in (thin.incident, thin.observation))
    source, receiver = (_rounded(radius, k) for radius in (thin.source_radius, thin.receiver_radius))
    thin = replace(
        thin, incident=incident, observation=observation, source_radius=source, receiver_radius=receiver, hub=0j
    )
    method = NETWORK.model_copy(update={"epochs": NETWORK.epochs * effort})

    def train(path: Path) -> None:
        print(f"A new set-up: training for it once, into {path.parent}", file=sys.stderr)
        samples = bank.BankSamples(thin, SAMPLES * min(effort, 4))
        weights, losses = method.train(samples, Run(device=device))
        Model(weights, thin, method.model_dump(), bank.FAMILY.model_dump(), len(samples), losses).save(path)

    key = digest(FORMAT, bank.FAMILY, bank.SHAPES, SAMPLES, method, thin.to_json())
    return cached(f"model-{key}.safetensors", Model.load, train)


def from_study(folder: Path) -> Model:
    path = folder / "compact.safetensors" if folder.is_dir() else folder
    if not path.exists():
        raise ScatterfillError(f"there is no model {path}; --model takes results/<study>/models/<experiment>")
    model = Model.load(path)
    if model.method["name"] != "compact":
        raise ScatterfillError(f"{path} is a {model.method['name']} network; retrieval starts from a compact one")
    return model


def arranged_for(model: Model, measurement: Measurement) -> Measurement:
    """The measured entries in the model's order of angles; or an error that names how the two set-ups differ."""
    wanted, given = model.acquisition.trimmed(), measurement.acquisition.trimmed()

    def refuse(what: str, theirs: object, ours: object) -> ScatterfillError:
        return ScatterfillError(
            f"the model does not fit the data: {what} is {theirs} in the model and {ours} in the data"
        )

    def described(a: Acquisition) -> dict[str, object]:
        radii = {"source_radius": a.source_radius, "receiver_radius": a.receiver_radius}
        numbers = {
            name: f"{v:.7g}" if isinstance(v, float | int) else v for name, v in (vars(a.physics) | radii).items()
        }
        mask = f"{a.mask.sum()} entries of {len(a.incident)} × {len(a.observation)}"
        return numbers | {"the kind of data": "phased" if a.phased else "moduli", "the mask": mask}

    for (name, theirs), ours in zip(described(wanted).items(), described(given).values(), strict=True):
        if theirs != ours:
            raise refuse(name, theirs, ours)
    order = []
    for name in "incident", "observation":
        distances = abs(np.exp(1j * getattr(wanted, name))[:, None] - np.exp(1j * getattr(given, name)))
        order.append(distances.argmin(1))
        if distances.min(1).max() > 1e-5:
            angle = np.degrees(getattr(wanted, name)[distances.min(1).argmax()])
            raise refuse(f"the mask's {name} angle {angle:.4g}°", "measured", "missing")
    arranged = given.subset(*order)
    if (arranged.mask != wanted.mask).any():
        raise refuse("the mask", "one pattern of gaps", "another")
    msr = given.spread(measurement.msr[measurement.acquisition.mask])[np.ix_(*order)]
    return replace(measurement, msr=msr, incident=arranged.incident, observation=arranged.observation)

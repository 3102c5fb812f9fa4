"""config.yaml, validated. An experiment's setting may also stand in its study or at the top; the nearest one wins."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError, field_validator, model_validator

from scatterfill.errors import ScatterfillError
from scatterfill.measurement.acquisition import Acquisition
from scatterfill.measurement.masks import AnyMask
from scatterfill.methods import AnyMethod, Method
from scatterfill.physics import Physics, circle
from scatterfill.settings import Settings
from scatterfill.shapes.families import AnyFamily, Family
from scatterfill.shapes.named import NAMED

Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]  # becomes part of a path
Level = Annotated[float, Field(ge=0, le=1)]
HELD_OUT, SHIFTED = "test", "-shifted"


class Setup(Settings):
    """What is measured."""

    k: float = Field(5, gt=0, le=100)
    bc: Literal["soft", "hard", "impedance"] = "soft"
    impedance: float | None = None
    directions: int = Field(90, ge=8, le=512, multiple_of=2)
    mask: AnyMask = Field("corner", validate_default=True)
    phased: bool = True

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.acquisition()
        return self

    def acquisition(self) -> Acquisition:
        angles, physics = circle(self.directions), Physics(self.k, self.bc, self.impedance)
        return Acquisition(physics, angles, angles, self.mask.entries(self.directions), self.phased)


class TestSet(Settings):
    count: PositiveInt  # samples of a family, or rotations of a named shape
    noise: list[Level] = Field([0.01], min_length=1)


class Experiment(Setup):
    family: AnyFamily = Field("paper", validate_default=True)
    seed: int = Field(0, ge=0, lt=2**32)
    tolerance: float = Field(1e-6, ge=1e-12, le=1e-3)
    train_size: int = Field(ge=8)
    test_size: PositiveInt
    noise: list[Level] = Field([0, 0.01, 0.05], min_length=1)
    unfamiliar: dict[Name, TestSet] = {}
    methods: dict[str, AnyMethod] = Field(min_length=1)
    tables: dict[Name, PositiveInt] = {}  # their numbers in the paper
    figures: dict[Name, PositiveInt] = {}

    @field_validator("methods", mode="before")
    @classmethod
    def _named(cls, methods: Any) -> Any:
        if not (isinstance(methods, dict) and all(isinstance(options, dict) for options in methods.values())):
            raise ValueError("give each method as `name: {options}`")
        return {name: options | {"name": name} for name, options in methods.items()}

    @field_validator("unfamiliar")
    @classmethod
    def _known(cls, sets: dict[str, TestSet]) -> dict[str, TestSet]:
        for name in sets:
            if name not in Family.names() and name.removesuffix(SHIFTED) not in NAMED:
                raise ValueError(
                    f"unknown shape or family {name!r}; the names are {', '.join([*NAMED, *Family.names()])}"
                )
        return sets

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for name, method in self.methods.items():
            if method.network and method.network not in self.methods:
                raise ValueError(f"the method {name} needs {method.network} among the methods")
            if method.needs_phases and not self.phased:
                raise ValueError(f"the method {name} needs phases; remove it with `{name}: null`")
            if min(self.train_sizes(method)) < 8:
                raise ValueError(f"the sweep of {name} leaves fewer than 8 training samples")
        return self

    @property
    def setup(self) -> Setup:
        return Setup(**{name: getattr(self, name) for name in Setup.model_fields})

    def train_sizes(self, method: Method) -> list[int]:
        network = self.methods[method.network] if method.network else method
        full = method.train_size or network.train_size or self.train_size
        return sorted({round(full * share) for share in (*method.sweep, 1)})


class Study(Settings):
    motivation: bool = False  # the paper's Figures 1 to 5
    experiments: dict[Name, Experiment] = Field(min_length=1)


class ShardSizes(Settings):
    train: int = Field(8000, ge=1, le=200_000)
    test: int = Field(1000, ge=1, le=200_000)


class Plots(Settings):
    dpi: int = Field(150, ge=30, le=1200)
    format: Literal["png", "pdf", "svg"] = "png"
    colormap: Literal["viridis", "magma", "inferno", "plasma", "cividis", "turbo", "jet", "gray"] = "viridis"


class Config(Settings):
    study: Name = "quick"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    ranks: PositiveInt = 2
    gpus: NonNegativeInt = 1
    memory_mb: int = Field(8000, ge=50)
    checkpoint_seconds: float = Field(60, ge=0)
    shard_size: ShardSizes = ShardSizes()
    plots: Plots = Plots()
    studies: dict[Name, Study]

    @model_validator(mode="after")
    def _has_default(self) -> Self:
        if self.study not in self.studies:
            raise ValueError(f"study is {self.study!r}, but the studies are {', '.join(self.studies)}")
        if "shared" in self.studies or any("motivation" in study.experiments for study in self.studies.values()):
            raise ValueError("no study may be called 'shared' and no experiment 'motivation': those folders are taken")
        return self


def _merged(outer: Any, inner: Any) -> Any:
    """Mappings merge key by key, unless they name different plug-ins; null removes a key."""
    if isinstance(outer, str) and isinstance(inner, dict):
        outer = {"name": outer}
    if not isinstance(inner, dict):
        return inner
    if not isinstance(outer, dict) or inner.get("name", outer.get("name")) != outer.get("name"):
        outer = {}
    merged = outer | {key: _merged(outer.get(key), value) for key, value in inner.items()}
    return {key: value for key, value in merged.items() if value is not None}


def _handed_down(level: Any, inherited: dict[str, Any], children: list[str]) -> Any:
    """Move the settings of experiments from the outer levels of the file into the experiments."""
    if not children or not isinstance(level, dict):
        return _merged(inherited, level)
    inherited = _merged(inherited, {key: value for key, value in level.items() if key in Experiment.model_fields})
    own = {key: value for key, value in level.items() if key not in Experiment.model_fields}
    if isinstance(entries := own.get(children[0]), dict):
        own[children[0]] = {n: _handed_down(e, inherited, children[1:]) for n, e in entries.items() if e is not None}
    return own


def validate(raw: dict[str, Any]) -> Config:
    try:
        return Config.model_validate(_handed_down(raw, {}, ["studies", "experiments"]))
    except ValidationError as invalid:
        faults: dict[str, str] = {}
        for error in invalid.errors():
            path = [str(part) for part in error["loc"]]
            where, key = (
                (f" (in {path[1]}/{path[3]})", path[4:]) if path[2:3] == ["experiments"] and path[3:] else ("", path)
            )
            message = (
                "unknown key" if error["type"] == "extra_forbidden" else error["msg"].removeprefix("Value error, ")
            )
            given = f", not {error['input']!r}" if message.startswith(("Input", "String")) else ""
            faults.setdefault(": ".join(filter(None, [".".join(key), message + given])), where)
        raise ScatterfillError(
            "invalid config: " + "; ".join(fault + where for fault, where in faults.items())
        ) from None

"""The circumstances of a training run, as opposed to the settings of its method."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Run:
    seed: int = 0
    device: str = "cpu"
    memory_mb: float = 4000  # for samples; more than this is streamed
    checkpoint: Path | None = None
    fingerprint: str = ""  # of everything that shapes the weights; a checkpoint with another is ignored
    checkpoint_seconds: float = 60
    label: str = "training"

"""Where work runs: which device, and on how many cores."""

import os
import platform
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from scatterfill.errors import ScatterfillError

Result = TypeVar("Result")


def cores() -> int:
    """The cores that this process may use. Snakemake and users limit them with OMP_NUM_THREADS."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(available, int(limit))) if limit.isdigit() else available


def node_name() -> str:
    return os.environ.get("SLURMD_NODENAME") or platform.node()


def in_threads(work: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]) -> list[Result]:
    """Share jobs among a few threads. BLAS gets none of its own: they slow down small matrices."""
    with threadpool_limits(1), ThreadPoolExecutor(min(cores(), 4)) as pool:
        return list(pool.map(lambda job: work(*job), jobs))


def _cuda_fault() -> str | None:
    import torch

    try:
        (torch.ones(1, device="cuda") + 1).item()
    except (RuntimeError, AssertionError) as error:
        return f"torch {torch.__version__} says: {str(error).splitlines()[0]}"
    return None


def require_device(device: str) -> None:
    if device not in ("cpu", "cuda"):
        raise ScatterfillError(f"device must be cpu or cuda, not {device!r}")
    if device == "cuda" and (fault := _cuda_fault()):
        raise ScatterfillError(f"the device is cuda, but no GPU can be used; {fault}")


def choose_device(setting: str) -> str:
    """Resolve `auto`. Torch falls back on the CPU without a word, which must not happen to a job that has a GPU."""
    if setting != "auto":
        require_device(setting)
        return setting
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible in ("", "-1", "NoDevFiles") or not (
        visible or Path("/dev/nvidiactl").exists() or Path("/dev/dxg").exists()
    ):
        return "cpu"
    if (fault := _cuda_fault()) and visible:
        raise ScatterfillError(
            f"this job was given a GPU (CUDA_VISIBLE_DEVICES={visible}) but cannot use it; {fault}. "
            "Install a torch that suits the driver, or set device: cpu"
        )
    return "cpu" if fault else "cuda"

"""The state of a training run at the end of an epoch, without pickles."""

import json

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from scatterfill.files import atomic, clear_staging
from scatterfill.learning.run import Run


def store(run: Run, network: torch.nn.Module, optimizers: list[torch.optim.Optimizer], losses: list[float]) -> None:
    if run.checkpoint is None:
        return
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for number, optimizer in enumerate(optimizers):
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": value for name, value in state.items()}
    header = {"fingerprint": run.fingerprint, "losses": json.dumps(losses)}
    clear_staging(run.checkpoint)
    with atomic(run.checkpoint) as draft:
        draft.write_bytes(save({name: value.contiguous() for name, value in tensors.items()}, header))


def read(run: Run) -> tuple[dict[str, torch.Tensor], list[float]]:
    """The tensors and losses of this run's checkpoint; none if it is absent, damaged or from other settings."""
    if run.checkpoint is None or not run.checkpoint.exists():
        return {}, []
    try:
        with safe_open(run.checkpoint, "pt") as file:
            if file.metadata()["fingerprint"] == run.fingerprint:
                return {name: file.get_tensor(name) for name in file.keys()}, json.loads(file.metadata()["losses"])  # noqa: SIM118
    except (SafetensorError, KeyError, TypeError):
        pass
    print(f"{run.checkpoint} is damaged or from other settings: starting afresh", flush=True)
    return {}, []


def section(tensors: dict[str, torch.Tensor], prefix: str) -> dict[str, torch.Tensor]:
    return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}


def restore(
    tensors: dict[str, torch.Tensor], network: torch.nn.Module, optimizers: list[torch.optim.Optimizer]
) -> None:
    network.load_state_dict(section(tensors, "network/"))
    for number, optimizer in enumerate(optimizers):
        state = {}
        for index, parameter in enumerate(p for group in optimizer.param_groups for p in group["params"]):
            # A fused optimizer needs its moments in the parameter's own memory layout.
            state[index] = {
                name: torch.empty_like(parameter).copy_(value) if value.shape == parameter.shape else value
                for name, value in section(tensors, f"{number}/{index}/").items()
            }
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})

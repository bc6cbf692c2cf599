"""A checkpoint is one safetensors file, renamed into place, so it is either whole or absent.

It holds whole tensors however they were sharded, so a run can resume on another number of processes.
"""

import json
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch.nn import Parameter
from torch.optim import Optimizer

from preceptor.core.files import Json, replacing
from preceptor.core.stored import Stored
from preceptor.core.summaries import LogLine
from preceptor.train.distributed import Processes, own_part, whole


class Position(Stored):
    """How far training has come. The order of examples and every random number follow from the step."""

    step: int = 0
    examples: int = 0
    seconds: float = 0
    metrics: list[LogLine] = []
    loss_scaler: Json = {}


def save_checkpoint(
    path: Path,
    weights: dict[str, Parameter],
    optimizer: Optimizer | None,
    position: Position,
    processes: Processes,
) -> None:
    tensors = {}
    for name, weight in weights.items():
        state = optimizer.state.get(weight, {}) if optimizer else {}
        for part, tensor in {"weight": weight, **state}.items():
            gathered = whole(tensor.detach())
            if processes.is_main:
                tensors[f"{name}/{part}"] = gathered.cpu().contiguous()

    def write() -> None:
        with replacing(path) as scratch:
            save_file(tensors, scratch, metadata={"position": json.dumps(position.to_json())})

    processes.on_main(write)


@torch.no_grad()
def load_checkpoint(path: Path, weights: dict[str, Parameter], optimizer: Optimizer) -> Position:
    with safe_open(path, "pt") as stored:
        for key in stored.keys():  # noqa: SIM118
            name, _, part = key.partition("/")
            tensor = own_part(stored.get_tensor(key), weights[name])
            if part == "weight":
                weights[name].copy_(tensor)
            else:
                optimizer.state[weights[name]][part] = tensor
        return Position.parse(json.loads(stored.metadata()["position"]))

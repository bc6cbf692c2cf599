"""A checkpoint is one safetensors file, renamed into place, so it is either whole or absent.

It holds whole tensors however they were sharded, so a run can resume on another number of processes.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch.nn import Parameter
from torch.optim import Optimizer

from preceptor.files import Json, replacing
from preceptor.train.world import World, own_part, whole


@dataclass
class Position:
    """How far training has come. The order of examples and every random number follow from the step."""

    step: int = 0
    examples: int = 0
    seconds: float = 0
    metrics: list[Json] = field(default_factory=list)
    loss_scaler: Json = field(default_factory=dict)


def save_checkpoint(
    path: Path, weights: dict[str, Parameter], optimizer: Optimizer, position: Position, world: World
) -> None:
    tensors = {}
    for name, weight in weights.items():
        for part, tensor in {"weight": weight, **optimizer.state.get(weight, {})}.items():
            gathered = whole(tensor.detach())
            if world.is_main:
                tensors[f"{name}/{part}"] = gathered.cpu().contiguous()

    def write() -> None:
        with replacing(path) as scratch:
            save_file(tensors, scratch, metadata={"position": json.dumps(asdict(position))})

    world.on_main(write)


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
        return Position(**json.loads(stored.metadata()["position"]))

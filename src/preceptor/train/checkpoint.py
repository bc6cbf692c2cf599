"""A checkpoint is one safetensors file, renamed into place, so it is either whole or absent."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch.nn import Parameter
from torch.optim import Optimizer

from preceptor.files import Json, replacing


@dataclass
class Position:
    """How far training has come. The order of examples and every random number follow from the step."""

    step: int = 0
    examples: int = 0
    seconds: float = 0
    metrics: list[Json] = field(default_factory=list)
    loss_scaler: Json = field(default_factory=dict)


def save_checkpoint(
    path: Path, weights: dict[str, Parameter], optimizer: Optimizer, position: Position
) -> None:
    tensors = {}
    for name, weight in weights.items():
        for part, tensor in {"weight": weight, **optimizer.state.get(weight, {})}.items():
            tensors[f"{name}/{part}"] = tensor.detach().contiguous()
    with replacing(path) as scratch:
        save_file(tensors, scratch, metadata={"position": json.dumps(asdict(position))})


@torch.no_grad()
def load_checkpoint(path: Path, weights: dict[str, Parameter], optimizer: Optimizer) -> Position:
    with safe_open(path, "pt") as stored:
        for key in stored.keys():  # noqa: SIM118
            name, _, part = key.partition("/")
            if part == "weight":
                weights[name].copy_(stored.get_tensor(key))
            else:
                optimizer.state[weights[name]][part] = stored.get_tensor(key).to(
                    weights[name].device, copy=True
                )
        return Position(**json.loads(stored.metadata()["position"]))

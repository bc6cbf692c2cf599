"""A LoRA adapter as peft stores it."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from preceptor.core.errors import UsageError, first_line
from preceptor.core.files import read_json
from preceptor.model import quantized
from preceptor.model.architecture import skeleton
from preceptor.model.experts import PROJECTIONS, stacked_experts
from preceptor.model.source import ADAPTER_CONFIG, Base

ADAPTER_WEIGHTS = "adapter_model.safetensors"
PEFT_PREFIX = "base_model.model."
# peft wraps a stack of experts once for each projection, so the earlier one lies under this name.
WRAPPED = ".base_layer"
# Settings that are followed here, or that change no result. peft keeps adding others that do.
FOLLOWED = (
    "peft_type", "peft_version", "task_type", "auto_mapping", "base_model_name_or_path", "revision",
    "inference_mode", "r", "lora_alpha", "lora_dropout", "use_rslora", "fan_in_fan_out", "bias",
    "target_modules", "target_parameters", "exclude_modules", "layers_to_transform", "layers_pattern",
    "init_lora_weights", "eva_config", "megatron_core", "qalora_group_size",
)  # fmt: skip
# PiSSA, OLoRA, LoftQ and their like also change the base model's weights.
PLAIN_STARTS = (True, False, "gaussian", "eva", "orthogonal")
EXPERT = re.compile(r"(?P<stack>.+)\.(?P<number>\d+)\.(?P<projection>\w+)")


@dataclass(frozen=True)
class Update:
    """A change of `up @ down` to one layer's weight, with its scale folded into `up`."""

    down: Tensor
    up: Tensor


# By the name of a linear layer. Each expert of a mixture has its own: `experts.3.down_proj`.
Adapter = dict[str, Update]


def read_adapter(folder: Path) -> Adapter:
    config = read_json(folder / ADAPTER_CONFIG)
    try:
        tensors = load_file(folder / ADAPTER_WEIGHTS)
    except (OSError, SafetensorError) as error:
        raise UsageError(f"{folder / ADAPTER_WEIGHTS} cannot be read ({first_line(error)}).") from None
    layers = [key.removesuffix(".lora_A.weight") for key in tensors if key.endswith(".lora_A.weight")]
    stacks = config.get("target_parameters") or []
    unusual = any(value for key, value in config.items() if key not in FOLLOWED)
    unusual |= (
        config.get("init_lora_weights", True) not in PLAIN_STARTS or config.get("bias", "none") != "none"
    )
    unusual |= any(target.rpartition(".")[2] not in PROJECTIONS for target in stacks)
    if config.get("peft_type") != "LORA" or unusual or 2 * len(layers) != len(tensors):
        raise UsageError(f"{folder} is not a plain LoRA adapter. Merge it into its base with peft first.")
    scale = config["lora_alpha"] / (math.sqrt(config["r"]) if config.get("use_rslora") else config["r"])
    adapter: Adapter = {}
    for layer in layers:
        down, up = (tensors[f"{layer}.lora_{half}.weight"].float() for half in "AB")
        adapter.update(
            _unstacked(layer.removeprefix(PEFT_PREFIX), Update(down, up * scale), config["r"], stacks)
        )
    return adapter


def write_adapter(adapter: Adapter, config: Any, base: Base, folder: Path) -> None:
    """`config` is that of the network that the adapter belongs to."""
    # peft would import it, and without the guard.
    quantized.bitsandbytes()
    from peft import LoraConfig

    network, rank = skeleton(config), max(len(update.down) for update in adapter.values())
    stacks = dict(stacked_experts(network))
    layers: Adapter = {}
    experts: dict[str, dict[str, list[Update]]] = defaultdict(lambda: defaultdict(list))
    for name, update in adapter.items():
        # One rank for every layer is the form that inference servers accept.
        spare = rank - len(update.down)
        update = Update(
            nn.functional.pad(update.down, (0, 0, 0, spare)), nn.functional.pad(update.up, (0, spare))
        )
        expert = EXPERT.fullmatch(name)
        if expert and expert["stack"] in stacks:
            experts[expert["stack"]][expert["projection"]].append(update)
        else:
            layers[name] = update
    stacked = dict(entry for stack, own in experts.items() for entry in _stacked(stack, own))
    tensors = {}
    for name, update in (layers | stacked).items():
        tensors[f"{PEFT_PREFIX}{name}.lora_A.weight"] = update.down
        tensors[f"{PEFT_PREFIX}{name}.lora_B.weight"] = update.up
    save_file(tensors, folder / ADAPTER_WEIGHTS, metadata={"format": "pt"})
    targets = {f"{stack.rpartition('.')[2]}.{name}" for stack, own in experts.items() for name in own}
    LoraConfig(
        r=rank,
        lora_alpha=rank,
        # Beside experts, peft would take a bare `gate_proj` for an old name of theirs.
        target_modules=sorted(layers) if stacked else _shortest_names(network, layers),
        target_parameters=sorted(targets) or None,
        fan_in_fan_out=any(isinstance(layer, Conv1D) for layer in network.modules()),
        task_type="CAUSAL_LM",
        inference_mode=True,
        base_model_name_or_path=base.location,
        revision=base.revision,
    ).save_pretrained(folder)


def _stacked(stack: str, updates: dict[str, list[Update]]) -> Iterator[tuple[str, Update]]:
    """peft sets the experts' first halves one below another, and interleaves the columns of the second."""
    for depth, projection in enumerate(name for name in reversed(PROJECTIONS) if name in updates):
        downs, ups = [each.down for each in updates[projection]], [each.up for each in updates[projection]]
        yield stack + WRAPPED * depth, Update(torch.cat(downs), torch.stack(ups, dim=2).flatten(1))


def _unstacked(name: str, update: Update, rank: int, targets: Collection[str]) -> Adapter:
    stack, endings = name.replace(WRAPPED, ""), tuple(f".{target}" for target in targets)
    projections = [each for each in reversed(PROJECTIONS) if f".{stack}.{each}".endswith(endings)]
    if not projections or len(update.down) == rank:
        return {name: update}
    projection = projections[name.count(WRAPPED)]
    halves = zip(update.down.split(rank), update.up.unflatten(1, (rank, -1)).unbind(2), strict=True)
    return {f"{stack}.{number}.{projection}": Update(*own) for number, own in enumerate(halves)}


def _shortest_names(network: Any, adapted: Collection[str]) -> list[str]:
    kinds = {name.rpartition(".")[2] for name in adapted}
    matched = {name for name, _ in network.named_modules() if name.rpartition(".")[2] in kinds}
    return sorted(kinds if matched == set(adapted) else adapted)

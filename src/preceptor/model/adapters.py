"""LoRA adapters: applying a parent's, adding a new one, and saving the two as one standard adapter."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from preceptor.errors import UsageError, choices, first_line
from preceptor.files import read_json
from preceptor.model.projection import project
from preceptor.model.source import ADAPTER_CONFIG, Base

ADAPTER_WEIGHTS = "adapter_model.safetensors"
PEFT_PREFIX = "base_model.model."
PARENT, NEW = "parent", "new"


@dataclass(frozen=True)
class Update:
    """A change of `up @ down` to one layer's weight, with its scale folded into `up`."""

    down: Tensor
    up: Tensor


Adapter = dict[str, Update]


def read_adapter(folder: Path) -> Adapter:
    config = read_json(folder / ADAPTER_CONFIG)
    try:
        tensors = load_file(folder / ADAPTER_WEIGHTS)
    except (OSError, SafetensorError) as error:
        raise UsageError(f"{folder / ADAPTER_WEIGHTS} cannot be read ({first_line(error)}).") from None
    layers = [key.removesuffix(".lora_A.weight") for key in tensors if key.endswith(".lora_A.weight")]
    unusual = any(config.get(key) for key in ("alpha_pattern", "rank_pattern", "alora_invocation_tokens"))
    if config.get("peft_type") != "LORA" or unusual or 2 * len(layers) != len(tensors):
        raise UsageError(f"{folder} is not a plain LoRA adapter. Merge it into its base with peft first.")
    scale = config["lora_alpha"] / (math.sqrt(config["r"]) if config.get("use_rslora") else config["r"])
    return {
        layer.removeprefix(PEFT_PREFIX): Update(
            tensors[f"{layer}.lora_A.weight"].float(), tensors[f"{layer}.lora_B.weight"].float() * scale
        )
        for layer in layers
    }


@torch.no_grad()
def apply_adapter(network: Any, adapter: Adapter, merge: bool = False) -> None:
    """Frozen. Unless told to `merge`, only fp32 weights absorb it: bf16 or 4 bits would round it."""
    layers = {name: network.get_submodule(name) for name in adapter}
    if merge or all(layer.weight.dtype == torch.float32 for layer in layers.values()):
        for name, layer in layers.items():
            change = (adapter[name].up @ adapter[name].down).to(layer.weight.device)
            layer.weight += change.T if isinstance(layer, Conv1D) else change
        return
    rank = _rank(adapter)
    for name, layer in _inject(network, PARENT, list(adapter), rank, rank, 0).items():
        layer.lora_A[PARENT].weight.copy_(adapter[name].down)
        layer.lora_B[PARENT].weight.copy_(adapter[name].up)
    network.requires_grad_(False)


def add_adapter(network: Any, targets: Sequence[str], rank: int, alpha: float, dropout: float) -> None:
    """A trainable adapter on the named linear layers, or on all of them but the output layer."""
    output = network.get_output_embeddings()
    linear = [
        name.removesuffix(".base_layer")
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear | Conv1D) and layer is not output and ".lora_" not in name
    ]
    kinds = sorted({name.rpartition(".")[2] for name in linear})
    for target in targets:
        if target not in kinds:
            raise UsageError(
                f"The model has no linear layer '{target}' for --targets. {choices(target, kinds)}"
            )
    chosen = [name for name in linear if not targets or name.rpartition(".")[2] in targets]
    _inject(network, NEW, chosen, rank, alpha, dropout)
    for layer in _lora_layers(network).values():
        layer.set_adapter(list(layer.lora_A))
    # Activating an adapter also unfreezes it.
    for name, parameter in network.named_parameters():
        parameter.requires_grad_(f".lora_A.{NEW}." in name or f".lora_B.{NEW}." in name)
    network.eval()


def set_adapter_dropout(network: Any, active: bool) -> None:
    """The rest of the network stays in evaluation mode, so this is the only dropout there is."""
    for layer in _lora_layers(network).values():
        layer.lora_dropout.train(active)


@contextmanager
def new_adapter_off(network: Any) -> Iterator[None]:
    """Before the first step it adds nothing, so its arithmetic can be left out."""
    scales = {layer: layer.scaling[NEW] for layer in _lora_layers(network).values() if NEW in layer.scaling}
    for layer in scales:
        layer.scaling[NEW] = 0
    try:
        yield
    finally:
        for layer, scale in scales.items():
            layer.scaling[NEW] = scale


def save_adapter(network: Any, parent: Adapter, base: Base, folder: Path) -> None:
    """Two updates side by side are exactly their sum, so the saved adapter needs only the original base."""
    layers = _lora_layers(network)
    new = {
        name: Update(
            layer.lora_A[NEW].weight.detach().cpu(),
            layer.lora_B[NEW].weight.detach().cpu() * layer.scaling[NEW],
        )
        for name, layer in layers.items()
        if NEW in layer.lora_A
    }
    stacks = {name: [each[name] for each in (parent, new) if name in each] for name in parent | new}
    rank = max(sum(len(update.down) for update in stack) for stack in stacks.values())
    tensors = {}
    for name, stack in stacks.items():
        down, up = (
            torch.cat([update.down for update in stack]),
            torch.cat([update.up for update in stack], dim=1),
        )
        # One rank for every layer is the form that inference servers accept.
        spare = rank - len(down)
        tensors[f"{PEFT_PREFIX}{name}.lora_A.weight"] = nn.functional.pad(down, (0, 0, 0, spare))
        tensors[f"{PEFT_PREFIX}{name}.lora_B.weight"] = nn.functional.pad(up, (0, spare))
    save_file(tensors, folder / ADAPTER_WEIGHTS, metadata={"format": "pt"})
    LoraConfig(
        r=rank,
        lora_alpha=rank,
        target_modules=_shortest_names(network, list(stacks)),
        fan_in_fan_out=_is_transposed(network),
        task_type="CAUSAL_LM",
        inference_mode=True,
        base_model_name_or_path=base.location,
        revision=base.revision,
    ).save_pretrained(folder)


def _inject(
    network: Any, name: str, targets: list[str], rank: int, alpha: float, dropout: float
) -> dict[str, Any]:
    transposed = _is_transposed(network)
    config = LoraConfig(
        r=rank, lora_alpha=alpha, lora_dropout=dropout, target_modules=targets, fan_in_fan_out=transposed
    )
    inject_adapter_in_model(config, network, adapter_name=name)
    # With this attribute, peft takes the second adapter for a mistake and warns.
    del network.peft_config
    layers = {path: layer for path, layer in _lora_layers(network).items() if name in layer.lora_A}
    for layer in layers.values():
        # In bf16, most small steps would leave a weight unchanged.
        layer.lora_A[name].float()
        layer.lora_B[name].float()
        layer.forward = lambda inputs, layer=layer: project(inputs, [layer])[0]
    return layers


def _lora_layers(network: Any) -> dict[str, Any]:
    return {name: layer for name, layer in network.named_modules() if isinstance(layer, LoraLayer)}


def _is_transposed(network: Any) -> bool:
    return any(isinstance(layer, Conv1D) for layer in network.modules())


def _rank(adapter: Adapter) -> int:
    return len(next(iter(adapter.values())).down)


def _shortest_names(network: Any, adapted: list[str]) -> list[str]:
    kinds = {name.rpartition(".")[2] for name in adapted}
    matched = {name for name, _ in network.named_modules() if name.rpartition(".")[2] in kinds}
    return sorted(kinds if matched == set(adapted) else adapted)

"""LoRA adapters in a network: applying a parent's, adding a new one, and joining the two into one."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from transformers.modeling_layers import GradientCheckpointingLayer
from transformers.pytorch_utils import Conv1D

from preceptor.core.errors import UsageError, choices
from preceptor.model.adapter_files import EXPERT, Adapter, Update
from preceptor.model.architecture import linear_layers, text_modules, widths
from preceptor.model.experts import PROJECTIONS, expert_weight, split_experts, stacked_experts
from preceptor.model.projection import LoraLinear

log = logging.getLogger(__name__)
PARENT, NEW = "parent", "new"


@torch.no_grad()
def apply_adapter(network: Any, adapter: Adapter, merge: bool = False) -> None:
    """Frozen. Unless told to `merge`, only fp32 weights absorb it: bf16 or 4 bits would round it."""
    stacks = dict(stacked_experts(network))
    try:
        weights = {name: _weight(network, stacks, name) for name in adapter}
    except (AttributeError, IndexError) as error:
        raise UsageError(f"The adapter does not fit its base model ({error}).") from None
    ends = network.get_input_embeddings().weight, network.get_output_embeddings().weight
    if ends[0] is ends[1] and any(weight.data_ptr() == ends[0].data_ptr() for weight in weights.values()):
        raise UsageError(
            "The adapter changes an output layer that shares its weights with the embeddings. Load its base "
            "with tie_word_embeddings=False, and merge it with peft first."
        )
    if merge or all(weight.dtype == torch.float32 for weight in weights.values()):
        for name, weight in weights.items():
            weight += (adapter[name].up @ adapter[name].down).to(weight.device)
        return
    if any(_stack_of(name) in stacks for name in adapter):
        split_experts(network)
    for name, update in adapter.items():
        layer = _add_update(network, name, PARENT, len(update.down), scale=1)
        layer.lora_A[PARENT].weight.copy_(update.down)
        layer.lora_B[PARENT].weight.copy_(update.up)
        layer.requires_grad_(False)


def add_adapter(network: Any, targets: Sequence[str], rank: int, alpha: float, dropout: float) -> None:
    """A trainable adapter on the named linear layers, or on all of them but the output layer."""
    if not targets or set(targets) & set(PROJECTIONS):
        split_experts(network)
    names = [name for name, _ in linear_layers(network)]
    kinds = sorted({name.rpartition(".")[2] for name in names})
    for target in targets:
        if target not in kinds:
            raise UsageError(
                f"The model has no linear layer '{target}' for --targets. {choices(target, kinds)}"
            )
    if not names:
        raise UsageError("This model has no linear layer that can take an adapter. Use its unquantised form.")
    network.requires_grad_(False)
    for name in names:
        if not targets or name.rpartition(".")[2] in targets:
            _add_update(network, name, NEW, rank, alpha / rank).dropout[NEW] = dropout
    if not targets:
        warn_of_stacks(network, "get no adapter")


def warn_of_stacks(network: Any, consequence: str) -> None:
    """Some mixtures of experts keep their weights in a form of their own, which cannot be split."""
    blocks = [
        block
        for part in text_modules(network)
        for block in part.modules()
        if isinstance(block, GradientCheckpointingLayer)
    ]
    stacked = sum(
        weight.numel()
        for block in blocks
        for module in block.modules()
        for weight in module.parameters(recurse=False)
        if weight.ndim == 3 and not isinstance(module, nn.Conv1d)
    )
    if stacked:
        log.warning("%s weights of this model are not in linear layers, and %s.", f"{stacked:,}", consequence)


def lora_layers(network: Any) -> dict[str, LoraLinear]:
    return {name: layer for name, layer in network.named_modules() if isinstance(layer, LoraLinear)}


def set_adapter_dropout(network: Any, active: bool) -> None:
    """The rest of the network stays in evaluation mode, so this is the only dropout there is."""
    for layer in lora_layers(network).values():
        layer.training = active


@contextmanager
def new_adapter_off(network: Any) -> Iterator[None]:
    """Before the first step it adds nothing, so its arithmetic can be left out."""
    scales = {layer: layer.scaling[NEW] for layer in lora_layers(network).values() if NEW in layer.scaling}
    for layer in scales:
        layer.scaling[NEW] = 0
    try:
        yield
    finally:
        for layer, scale in scales.items():
            layer.scaling[NEW] = scale


def joined_adapter(network: Any, parent: Adapter) -> Adapter:
    """Two updates side by side are exactly their sum, so the result needs only the original base."""
    joined = dict(parent)
    for name, layer in lora_layers(network).items():
        if NEW in layer.scaling:
            down = layer.lora_A[NEW].weight.detach().cpu()
            up = layer.lora_B[NEW].weight.detach().cpu() * layer.scaling[NEW]
            if name in parent:
                down, up = torch.cat([parent[name].down, down]), torch.cat([parent[name].up, up], dim=1)
            joined[name] = Update(down, up)
    return joined


def _add_update(network: Any, name: str, update: str, rank: int, scale: float) -> LoraLinear:
    """It starts at zero, and is fp32: in bf16, most small steps would leave a weight unchanged."""
    layer = network.get_submodule(name)
    if not isinstance(layer, LoraLinear):
        layer = LoraLinear(layer).eval()
        network.set_submodule(name, layer)
    inputs, outputs = widths(layer.base_layer)
    down, up = nn.Linear(inputs, rank, bias=False), nn.Linear(rank, outputs, bias=False)
    # Drawn a second time, as in peft, so that one seed gives the same first weights in both.
    down.reset_parameters()
    nn.init.zeros_(up.weight)
    layer.lora_A[update], layer.lora_B[update] = down.to(layer.weight.device), up.to(layer.weight.device)
    layer.scaling[update] = scale
    return layer


def _stack_of(name: str) -> str | None:
    expert = EXPERT.fullmatch(name)
    return expert["stack"] if expert else None


def _weight(network: Any, stacks: dict[str, Any], name: str) -> Tensor:
    """A view of a layer's weight, with a row for each output."""
    expert = EXPERT.fullmatch(name)
    if expert and expert["stack"] in stacks:
        return expert_weight(stacks[expert["stack"]], expert["projection"], int(expert["number"]))
    layer = network.get_submodule(name)
    weight: Tensor = layer.weight.data
    return weight.T if isinstance(layer, Conv1D) else weight

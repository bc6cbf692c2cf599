"""A mixture of experts as ordinary linear layers, which can take an adapter or be stored in fewer bits.

transformers stacks the experts of a layer in one tensor for each projection, where neither reaches them.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

# In the order in which a layer holds them. It has one of the first two.
PROJECTIONS = ("gate_up_proj", "up_proj", "down_proj")


def stacked_experts(network: Any) -> Iterator[tuple[str, Any]]:
    """The modules that follow transformers' common interface for experts, and are not yet split."""
    for name, module in list(network.named_modules()):
        usual = hasattr(module, "_apply_gate") and not getattr(module, "has_post_expert_norm", True)
        if usual and isinstance(getattr(module, "down_proj", None), nn.Parameter):
            yield name, module


def expert_weight(module: Any, projection: str, expert: int) -> Tensor:
    """A view of the stack, with a row for each output."""
    weight: Tensor = getattr(module, projection).data[expert]
    return weight.T if module.is_transposed else weight


def split_experts(network: Any) -> None:
    """Afterwards `experts.3.down_proj` is a linear layer."""
    for _, module in stacked_experts(network):
        projections = [name for name in PROJECTIONS if hasattr(module, name)]
        experts = [
            nn.ModuleDict({name: _linear(module, name, expert) for name in projections})
            for expert in range(len(module.down_proj))
        ]
        for name in projections:
            delattr(module, name)
            if module.has_bias:
                delattr(module, f"{name}_bias")
        for number, expert in enumerate(experts):
            module.add_module(str(number), expert)
        module.forward = partial(_forward, module, experts)


def _linear(module: Any, projection: str, expert: int) -> nn.Linear:
    weight = expert_weight(module, projection, expert).contiguous()
    layer = nn.Linear(weight.shape[1], weight.shape[0], bias=False, device="meta")
    layer.weight = nn.Parameter(weight, requires_grad=False)
    if module.has_bias:
        layer.bias = nn.Parameter(getattr(module, f"{projection}_bias").data[expert], requires_grad=False)
    return layer


def _forward(module: Any, experts: list[Any], states: Tensor, chosen: Tensor, weights: Tensor) -> Tensor:
    """Each token, a row of `states`, goes through its `chosen` experts, whose results are weighted."""
    order = chosen.flatten().argsort(stable=True)
    counts = chosen.flatten().bincount(minlength=len(experts)).tolist()
    activation = module._apply_gate if module.has_gate else module.act_fn
    outputs = []
    for expert, rows in zip(experts, states[order // chosen.shape[1]].split(counts), strict=True):
        # Processes that exchange gradients must all have one for every expert, chosen or not.
        if len(rows) or torch.is_grad_enabled():
            first, second = expert.values()
            outputs.append(second(activation(first(rows if len(rows) else states[:1])))[: len(rows)])
    by_token: Tensor = torch.cat(outputs)[order.argsort()].unflatten(0, chosen.shape)
    return (by_token * weights[..., None]).sum(1).to(states.dtype)

"""Frozen linear layers and their LoRA updates, with the updates accumulated inside the matrix products.

peft scales and adds whole outputs in passes of their own, and treats layers that read one input apart.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from preceptor.model import quantized
from preceptor.model.matmul import linear, product
from preceptor.model.packed_weights import Part, Product


class LoraLinear(nn.Module):
    """A linear layer with named low-rank updates. Its weights have the names that peft gives them."""

    def __init__(self, base_layer: Any) -> None:
        super().__init__()
        self.base_layer = base_layer
        self.lora_A: Any = nn.ModuleDict()
        self.lora_B: Any = nn.ModuleDict()
        self.scaling: dict[str, float] = {}
        # The share of its inputs that each update loses, while a training step is under way.
        self.dropout: dict[str, float] = {}
        # Whether `project` may compute it, which is checked with the rest of the fast path.
        self.fused = False

    @property
    def weight(self) -> Any:
        """Models read it for its number format."""
        return self.base_layer.weight

    @property
    def bias(self) -> Any:
        return self.base_layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        if self.fused and _can_fuse(self):
            return project(inputs, [self])[0]
        outputs: Tensor = linear(self.base_layer, inputs)
        for name, down, up in _updates(self):
            kept = nn.functional.dropout(inputs, self.dropout.get(name, 0), self.training)
            narrow = nn.functional.linear(kept, down.to(inputs.dtype))
            outputs = outputs + nn.functional.linear(narrow, up.to(inputs.dtype))
        return outputs


def project(inputs: Tensor, layers: Sequence[Any]) -> Sequence[Tensor]:
    """Each layer's output. With weights that train, or with dropout, the layers' own passes are used."""
    if type(layers[0]) is Part:
        return layers[0].with_others(inputs)
    if isinstance(layers[0], Product):
        return [layer.forward(inputs) for layer in layers]
    if not all(map(_can_fuse, layers)):
        return [linear(layer, inputs) for layer in layers]
    bases = [getattr(layer, "base_layer", layer) for layer in layers]
    updates = [_updates(layer) if isinstance(layer, LoraLinear) else [] for layer in layers]
    if not any(updates):
        return [linear(base, inputs) for base in bases]
    down = _joined([down for own in updates for _, down, _ in own], 0, inputs.dtype)
    ups = [_joined([up for _, _, up in own], 1, inputs.dtype) if own else None for own in updates]
    outputs = _adapted(inputs.flatten(0, -2), bases, down, *ups)
    return [output.unflatten(0, inputs.shape[:-1]) for output in outputs]


def _updates(layer: LoraLinear) -> list[tuple[str, Tensor, Tensor]]:
    return [
        (name, layer.lora_A[name].weight * scale, layer.lora_B[name].weight)
        for name, scale in layer.scaling.items()
        if scale
    ]


def _can_fuse(layer: Any) -> bool:
    """The backward pass below reads a layer's weight, and so is right only for a layer that it knows."""
    if isinstance(layer, LoraLinear):
        return not (layer.training and any(layer.dropout.values())) and _can_fuse(layer.base_layer)
    return quantized.is_known(layer) and not layer.weight.requires_grad


def _joined(tensors: list[Tensor], dimension: int, dtype: torch.dtype) -> Tensor:
    return (torch.cat(tensors, dimension) if tensors[1:] else tensors[0]).to(dtype)


def _ranks(ups: Sequence[Tensor | None]) -> list[int]:
    return [0 if up is None else up.shape[1] for up in ups]


class _Adapted(torch.autograd.Function):
    """`down` holds the first halves of all the layers' updates, one below another."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, bases: Any, down: Tensor, *ups: Any) -> tuple[Tensor, ...]:
        narrow = product(inputs, down.T)
        context.save_for_backward(inputs, down, narrow, *ups)
        context.bases = bases
        return tuple(
            linear(base, inputs) if up is None else product(own, up.T, linear(base, inputs))
            for base, up, own in zip(bases, ups, narrow.split(_ranks(ups), 1), strict=True)
        )

    @staticmethod
    def backward(context: Any, *outers: Any) -> tuple[Tensor | None, ...]:
        inputs, down, narrow, *ups = context.saved_tensors
        inner = torch.cat(
            [product(outer, up) for outer, up in zip(outers, ups, strict=True) if up is not None], 1
        )
        of_inputs = None
        if context.needs_input_grad[0]:
            of_inputs = product(inner, down)
            for outer, base in zip(outers, context.bases, strict=True):
                of_inputs = product(outer, quantized.whole_weight(base, outer.dtype), of_inputs)
        of_ups = [
            product(own.T, outer).T if own.numel() else None
            for outer, own in zip(outers, narrow.split(_ranks(ups), 1), strict=True)
        ]
        return of_inputs, None, product(inner.T, inputs), *of_ups


_adapted: Callable[..., tuple[Tensor, ...]] = _Adapted.apply

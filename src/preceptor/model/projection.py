"""Frozen linear layers and their LoRA updates, with the updates accumulated inside the matrix products.

peft scales and adds whole outputs in passes of their own, and treats layers that read one input apart.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from preceptor.model import four_bit
from preceptor.model.matmul import linear, product


def project(inputs: Tensor, layers: Sequence[Any]) -> Sequence[Tensor]:
    """Each layer's output. With weights that train, or with dropout, the layers' own passes are used."""
    bases = [getattr(layer, "base_layer", layer) for layer in layers]
    plain = all(isinstance(base, nn.Linear) and not base.weight.requires_grad for base in bases)
    if not plain or any(map(_drops_out, layers)):
        return [linear(layer, inputs) for layer in layers]
    updates = [
        [
            (layer.lora_A[name].weight * scale, layer.lora_B[name].weight)
            for name, scale in getattr(layer, "scaling", {}).items()
            if scale
        ]
        for layer in layers
    ]
    if not any(updates):
        return [linear(base, inputs) for base in bases]
    down = _joined([down for own in updates for down, _ in own], 0, inputs.dtype)
    ups = [_joined([up for _, up in own], 1, inputs.dtype) if own else None for own in updates]
    outputs = _adapted(inputs.flatten(0, -2), bases, down, *ups)
    return [output.unflatten(0, inputs.shape[:-1]) for output in outputs]


def _drops_out(layer: Any) -> bool:
    dropouts = getattr(layer, "lora_dropout", {}).values()
    return any(isinstance(each, nn.Dropout) and each.training for each in dropouts)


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
                of_inputs = product(outer, four_bit.whole_weight(base).to(outer.dtype), of_inputs)
        of_ups = [
            product(own.T, outer).T if own.numel() else None
            for outer, own in zip(outers, narrow.split(_ranks(ups), 1), strict=True)
        ]
        return of_inputs, None, product(inner.T, inputs), *of_ups


_adapted: Callable[..., tuple[Tensor, ...]] = _Adapted.apply

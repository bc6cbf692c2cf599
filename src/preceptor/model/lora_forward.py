"""A LoRA layer's arithmetic, with the update accumulated inside the matrix products.

peft scales and adds whole outputs in passes of their own, which on a CPU is a tenth of a training step.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn


class _AdaptedLinear(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, inputs: Tensor, weight: Tensor, down: Tensor, up: Tensor, scale: float
    ) -> Tensor:
        narrow = (inputs @ down.T).mul_(scale)
        context.save_for_backward(inputs, weight, down, up, narrow)
        context.scale = scale
        return (inputs @ weight.T).addmm_(narrow, up.T)

    @staticmethod
    def backward(context: Any, *gradients: Any) -> tuple[Tensor | None, ...]:
        (outer,) = gradients
        inputs, weight, down, up, narrow = context.saved_tensors
        inner = (outer @ up).mul_(context.scale)
        of_inputs = (outer @ weight).addmm_(inner, down) if context.needs_input_grad[0] else None
        return of_inputs, None, inner.T @ inputs, outer.T @ narrow, None


_adapted: Callable[..., Tensor] = _AdaptedLinear.apply


def fuse(layer: Any, adapter: str) -> None:
    """Applies where one adapter without dropout sits on a frozen fp32 layer; any other keeps peft's pass."""
    base = layer.base_layer
    plain = type(base) is nn.Linear and base.weight.dtype == torch.float32
    if not (
        plain and list(layer.lora_A) == [adapter] and isinstance(layer.lora_dropout[adapter], nn.Identity)
    ):
        return

    def forward(inputs: Tensor) -> Tensor:
        down, up = layer.lora_A[adapter].weight, layer.lora_B[adapter].weight
        flat = _adapted(inputs.flatten(0, -2), base.weight, down, up, layer.scaling[adapter])
        outputs = flat.view(*inputs.shape[:-1], -1)
        return outputs if base.bias is None else outputs + base.bias

    layer.forward = forward

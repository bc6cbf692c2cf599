"""The decoder layer that Llama and its relatives share, in fewer passes over memory than their own code."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from preceptor.model import devices
from preceptor.model.attention import Layer, Layout, attend_in
from preceptor.model.projection import project

FAMILY = ("llama", "mistral", "qwen2", "qwen3", "smollm3")


def is_fused(config: Any) -> bool:
    return config.model_type in FAMILY and config.hidden_act == "silu"


def fuse_blocks(network: Any) -> None:
    """Applies only to calls that bring a layout, so the model's own pass remains to be checked against."""
    if is_fused(network.config):
        *earlier, last = network.base_model.layers
        for block in (*earlier, last):
            block.forward = partial(_forward, block, block is last)


def _forward(
    block: Any, is_last: bool, states: Tensor, layout: Layout | None = None, **options: Any
) -> Tensor:
    if layout is None:
        own: Tensor = type(block).forward(block, states, **options)
        return own
    attention, mlp = block.self_attn, block.mlp
    projected = project(
        _normed(states, block.input_layernorm), (attention.q_proj, attention.k_proj, attention.v_proj)
    )
    query, key, value = (each.unflatten(-1, (-1, attention.head_dim)) for each in projected)
    if hasattr(attention, "q_norm"):
        query, key = _normed(query, attention.q_norm), _normed(key, attention.k_norm)
    if getattr(attention, "use_rope", True):
        cos, sin = (each[:, :, None] for each in options["position_embeddings"])
        query, key = _rotated(query, cos, sin), _rotated(key, cos, sin)
    window = getattr(attention, "sliding_window", getattr(attention.config, "sliding_window", None))
    layer = Layer(attention, attention.scaling, window)
    mixed = attend_in(layout, layer, *(each.transpose(1, 2) for each in (query, key, value)))
    if is_last and layout.wanted is not None:
        # No later layer reads the other tokens.
        states, mixed = states[:, layout.wanted], mixed[:, layout.wanted]
    states = states + project(mixed.flatten(2), [attention.o_proj])[0]
    gate, up = project(_normed(states, block.post_attention_layernorm), (mlp.gate_proj, mlp.up_proj))
    gated = _gated(gate, up) if torch.is_grad_enabled() else nn.functional.silu(gate, inplace=True).mul_(up)
    return states + project(gated, [mlp.down_proj])[0]


def _normed(states: Tensor, norm: Any) -> Tensor:
    # torch has a fused kernel for this on a GPU only.
    in_fp32_on_cpu = devices.is_cpu(states.device) and states.dtype == torch.float32
    if in_fp32_on_cpu and not norm.weight.requires_grad and norm.weight.all():
        return _frozen_norm(states, norm.weight, norm.variance_epsilon)
    return nn.functional.rms_norm(
        states, norm.weight.shape, norm.weight.to(states.dtype), norm.variance_epsilon
    )


class _FrozenNorm(torch.autograd.Function):
    """RMSNorm with no weight of 0. It keeps only its output, which the next layer keeps anyway."""

    @staticmethod
    def forward(context: Any, states: Tensor, weight: Tensor, epsilon: float) -> Tensor:
        squares = torch.linalg.vector_norm(states, dim=-1, keepdim=True).square_()
        scale: Tensor = squares.div_(len(weight)).add_(epsilon).rsqrt_()
        normed = (states * scale).mul_(weight)
        context.save_for_backward(normed, weight, scale)
        return normed

    @staticmethod
    def backward(context: Any, *outers: Any) -> tuple[Tensor, None, None]:
        normed, weight, scale = context.saved_tensors
        inner = outers[0] * normed
        along = inner.mean(-1, keepdim=True).neg_()
        return (
            torch.mul(normed, along, out=inner).div_(weight).addcmul_(outers[0], weight).mul_(scale),
            None,
            None,
        )


def _turn(states: Tensor, cos: Tensor, sin: Tensor, direction: int) -> Tensor:
    turned = states * cos
    (first, second), (new_first, new_second), (sin, _) = (each.chunk(2, -1) for each in (states, turned, sin))
    new_first.addcmul_(second, sin, value=-direction)
    new_second.addcmul_(first, sin, value=direction)
    return turned


class _Rotation(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        context.save_for_backward(cos, sin)
        return _turn(states, cos, sin, 1)

    @staticmethod
    def backward(context: Any, *outers: Any) -> tuple[Tensor, None, None]:
        cos, sin = context.saved_tensors
        return _turn(outers[0], cos, sin, -1), None, None


class _Gate(torch.autograd.Function):
    """SwiGLU. Its inputs, which nothing else reads, are overwritten with its two derivatives."""

    @staticmethod
    def forward(context: Any, gate: Tensor, up: Tensor) -> Tensor:
        sigmoid = gate.sigmoid()
        by_up = gate.data.mul_(sigmoid)
        gated = by_up * up
        context.save_for_backward(torch.lerp(gated, up, sigmoid, out=up.data), by_up)
        return gated

    @staticmethod
    def backward(context: Any, *outers: Any) -> tuple[Tensor, Tensor]:
        by_gate, by_up = context.saved_tensors
        return by_gate.mul_(outers[0]), by_up.mul_(outers[0])


_frozen_norm: Callable[..., Tensor] = _FrozenNorm.apply
_rotated: Callable[..., Tensor] = _Rotation.apply
_gated: Callable[..., Tensor] = _Gate.apply

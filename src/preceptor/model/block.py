"""The decoder layer that Llama and its relatives share, in fewer passes over memory than their own code."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import torch
from torch import Tensor, nn

from preceptor.model import devices
from preceptor.model.architecture import is_fused
from preceptor.model.attention import Layer, Layout, attend_in
from preceptor.model.projection import project


@dataclass(frozen=True)
class _Shape:
    layer: Layer
    has_head_norms: bool
    rotates: bool
    is_last: bool


def fuse_blocks(network: Any) -> None:
    """Applies only to calls that bring a layout, so the model's own pass remains to be checked against."""
    if is_fused(network.config):
        for block in network.base_model.layers:
            attention = block.self_attn
            window = getattr(attention, "sliding_window", getattr(attention.config, "sliding_window", None))
            shape = _Shape(
                Layer(attention, attention.scaling, window),
                has_head_norms=hasattr(attention, "q_norm"),
                rotates=getattr(attention, "use_rope", True),
                is_last=block is network.base_model.layers[-1],
            )
            block.forward = partial(_forward, block, shape)


def _forward(
    block: Any, shape: _Shape, states: Tensor, layout: Layout | None = None, **options: Any
) -> Tensor:
    if layout is None:
        own: Tensor = type(block).forward(block, states, **options)
        return own
    attention, mlp = block.self_attn, block.mlp
    projected = project(
        _normed(states, block.input_layernorm), (attention.q_proj, attention.k_proj, attention.v_proj)
    )
    query, key, value = (each.view(*each.shape[:2], -1, attention.head_dim) for each in projected)
    if shape.has_head_norms:
        query, key = _normed(query, attention.q_norm), _normed(key, attention.k_norm)
    if shape.rotates:
        rotated = _rotated if torch.is_grad_enabled() else _turn
        angles = _angles(*options["position_embeddings"])
        query, key = rotated(query, *angles), rotated(key, *angles)
    mixed = attend_in(layout, shape.layer, query, key, value)
    if shape.is_last and layout.wanted is not None:
        # No later layer reads the other tokens.
        states, mixed = states[:, layout.wanted], mixed[:, layout.wanted]
    states = states + project(mixed.flatten(2), [attention.o_proj])[0]
    gate, up = project(_normed(states, block.post_attention_layernorm), (mlp.gate_proj, mlp.up_proj))
    gated = _gated(gate, up) if torch.is_grad_enabled() else nn.functional.silu(gate, inplace=True).mul_(up)
    return states + project(gated, [mlp.down_proj])[0]


def _normed(states: Tensor, norm: Any) -> Tensor:
    weight = norm.weight
    # torch has a fused kernel for this on a GPU only.
    if devices.is_cpu(states.device) and states.dtype == weight.dtype:
        if not torch.is_grad_enabled():
            return _norm(states, weight, norm.variance_epsilon)[0]
        if not weight.requires_grad and weight.all():
            return _frozen_norm(states, weight, norm.variance_epsilon)
    return nn.functional.rms_norm(states, weight.shape, weight.to(states.dtype), norm.variance_epsilon)


def _norm(states: Tensor, weight: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    """The result, and the root of each token's mean square, by which it was divided."""
    length = torch.linalg.vector_norm(states, dim=-1, keepdim=True, dtype=torch.float32)
    mean_square = torch.addcmul(_constant(epsilon), length, length, value=1 / weight.shape[0])
    root = mean_square.sqrt_().type_as(states)
    return (states / root).mul_(weight), root


@lru_cache
def _constant(value: float) -> Tensor:
    return torch.tensor(value)


class _FrozenNorm(torch.autograd.Function):
    """RMSNorm with no weight of 0. It keeps only its output, which the next layer keeps anyway."""

    @staticmethod
    def forward(context: Any, states: Tensor, weight: Tensor, epsilon: float) -> Tensor:
        normed, root = _norm(states, weight, epsilon)
        context.save_for_backward(normed, weight, root)
        return normed

    @staticmethod
    def backward(context: Any, *outers: Any) -> tuple[Tensor, None, None]:
        normed, weight, root = context.saved_tensors
        inner = outers[0] * normed
        along = inner.mean(-1, keepdim=True).neg_()
        return (
            torch.mul(normed, along, out=inner).div_(weight).addcmul_(outers[0], weight).div_(root),
            None,
            None,
        )


# Every layer of a pass asks for the same, and two passes may run at once.
@lru_cache(maxsize=2)
def _angles(cos: Tensor, sin: Tensor) -> tuple[Tensor, Tensor]:
    """For all heads, with the sine negative where a head's second half is turned into its first."""
    half, _ = sin.chunk(2, -1)
    return cos[:, :, None], torch.cat([-half, half], -1)[:, :, None]


def _turn(states: Tensor, cos: Tensor, sin: Tensor, direction: int = 1) -> Tensor:
    return (states * cos).addcmul_(states.roll(states.shape[-1] // 2, -1), sin, value=direction)


class _Rotation(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        context.save_for_backward(cos, sin)
        return _turn(states, cos, sin)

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

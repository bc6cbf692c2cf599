"""The attention function that transformers calls, which leaves it to a layout to say who sees whom."""

from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn.functional import dropout, scaled_dot_product_attention
from transformers import AttentionInterface

from preceptor.model import devices

IMPLEMENTATION = "preceptor"


@dataclass(frozen=True)
class Layer:
    """One attention layer, and how its model wants it computed."""

    module: torch.nn.Module
    scale: float | None
    window: int | None
    softcap: float | None = None
    dropout: float = 0
    # For each head, the score of a place that takes attention and gives nothing back.
    sinks: Tensor | None = None

    @classmethod
    def of(cls, module: torch.nn.Module, options: dict[str, Any]) -> Layer:
        """From what transformers hands to an attention function."""
        scale, window, softcap = (options.get(name) for name in ("scaling", "sliding_window", "softcap"))
        sinks = options.get("s_aux")
        per_head = None if sinks is None else sinks.view(1, -1, 1, 1)
        return cls(module, scale, window, softcap, options.get("dropout", 0), per_head)

    @property
    def needs_scores(self) -> bool:
        """torch's fused kernels know neither a soft cap nor sinks."""
        return self.softcap is not None or self.sinks is not None


class Layout(Protocol):
    # The places whose final states are needed, or None for all.
    wanted: Tensor | None

    def attend(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """All four tensors are (1, tokens, heads, head width)."""


def attend(layer: Layer, query: Tensor, key: Tensor, value: Tensor, visible: Tensor) -> Tensor:
    """Attention over the `visible` keys. All are (batch, heads, tokens, head width)."""
    repeats = query.shape[1] // key.shape[1]
    # On a GPU, grouped heads with a mask would fall back to the kernel that holds every score in memory.
    if repeats > 1 and (layer.needs_scores or not devices.is_cpu(query.device)):
        key, value, repeats = key.repeat_interleave(repeats, 1), value.repeat_interleave(repeats, 1), 1
    if not layer.needs_scores:
        return scaled_dot_product_attention(
            query, key, value, visible, layer.dropout, scale=layer.scale, enable_gqa=repeats > 1
        )
    scores = query @ key.transpose(2, 3) * (layer.scale or query.shape[-1] ** -0.5)
    if layer.softcap is not None:
        scores = torch.tanh(scores / layer.softcap) * layer.softcap
    scores = scores.masked_fill(~visible, -torch.inf)
    if layer.sinks is not None:
        scores = torch.cat([scores, layer.sinks.to(scores.dtype).expand(*scores.shape[:-1], 1)], dim=-1)
    chances = scores.softmax(-1, dtype=torch.float32)[..., : key.shape[2]]
    return dropout(chances, layer.dropout).to(value.dtype) @ value


def attend_in(layout: Layout, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """The one way into a layout."""
    # Autocast leaves a norm's or a rotation's result in fp32, and does not reach every attention kernel.
    device = query.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else value.dtype
    if not query.dtype == key.dtype == value.dtype == dtype:
        query, key, value = query.to(dtype), key.to(dtype), value.to(dtype)
    return layout.attend(layer, query, key, value)


def _forward(
    module: torch.nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    if mask is not None:
        raise NotImplementedError("the model builds a mask of its own")
    by_token = (each.transpose(1, 2) for each in (query, key, value))
    return attend_in(options["layout"], Layer.of(module, options), *by_token).contiguous(), None


AttentionInterface.register(IMPLEMENTATION, _forward)

"""The attention function that transformers calls, and the layout of a packed row that it follows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import dropout, scaled_dot_product_attention
from transformers import AttentionInterface

from preceptor.model import causal, devices
from preceptor.model.packing import Row, Tokens, shared_length

IMPLEMENTATION = "preceptor"
# The CPU kernel computes the hidden half of a causal square too. Blocks of queries leave most of it out.
QUERIES_PER_BLOCK = 128
# On a GPU, blocks only bound the memory that masks and scores take.
QUERIES_PER_GPU_BLOCK = 1024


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
    def of(cls, module: torch.nn.Module, options: dict[str, Any]) -> "Layer":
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
        """All four tensors are (1, heads, tokens, head width)."""


@dataclass
class KVCache:
    """The keys and values of one sequence, so that the next row need not compute what it shares with it."""

    tokens: Tokens = ()
    layers: dict[torch.nn.Module, tuple[Tensor, Tensor]] = field(default_factory=dict)

    def copy(self) -> "KVCache":
        return KVCache(self.tokens, dict(self.layers))

    def known(self, prefixes: Sequence[Tokens]) -> int:
        # A prefix's last token is always computed, because its output is what predicts the next one.
        return min(shared_length(self.tokens, prefix[:-1]) for prefix in prefixes)


class PackedRow:
    """Each segment attends to the tokens on its own path, and so to nothing of any other sequence."""

    def __init__(
        self, row: Row, wanted: Sequence[int], device: torch.device, cache: KVCache | None = None
    ) -> None:
        self.row, self.cache, self.device = row, cache, device
        self.wanted: Tensor | None = torch.tensor(wanted, device=device) - row.known
        self.on_cpu = devices.is_cpu(device)
        self._paths = [places(segment.path, device) for segment in row.segments]
        self._masks: dict[tuple[int, int, int | None], Tensor] = {}

    def attend(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        if self.cache is not None and self.row.known:
            old_key, old_value = (old[:, :, : self.row.known] for old in self.cache.layers[layer.module])
            key, value = torch.cat([old_key, key], dim=2), torch.cat([old_value, value], dim=2)
        self.keep(layer, key, value)
        queries = query.split([segment.length for segment in self.row.segments], dim=2)
        outputs = [
            self._attend_along(layer, own, key[:, :, path], value[:, :, path])
            for own, path in zip(queries, self._paths, strict=True)
        ]
        return _token_by_token(outputs)

    def keep(self, layer: Layer, key: Tensor, value: Tensor) -> None:
        if self.cache is not None:
            last = self._paths[-1]
            self.cache.layers[layer.module] = key[:, :, last], value[:, :, last]

    def _attend_along(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """The queries are the last tokens of the path that the keys lie on."""
        count, length = query.shape[2], key.shape[2]
        plain = not (layer.needs_scores or layer.dropout) and length <= (layer.window or length)
        if plain and not self.on_cpu:
            # In this form the mask is never built, and FlashAttention can take the call.
            return attend(
                layer, query, key, value, None if count == length else causal_lower_right(count, length)
            )
        if plain and query.requires_grad and length <= causal.LONGEST and value.dtype == torch.float32:
            return causal.causal(query, key, value, layer.scale or query.shape[3] ** -0.5)
        outputs, end = [], length - count
        for block in query.split(QUERIES_PER_BLOCK if self.on_cpu else QUERIES_PER_GPU_BLOCK, dim=2):
            end += block.shape[2]
            visible = self._mask(block.shape[2], end, layer)
            outputs.append(attend(layer, block, key[:, :, :end], value[:, :, :end], visible))
        return _token_by_token(outputs)

    def _mask(self, queries: int, keys: int, layer: Layer) -> Tensor | None:
        window = layer.window if layer.window and layer.window < keys else None
        if queries == keys and window is None and not layer.needs_scores:
            return None
        if (queries, keys, window) not in self._masks:
            visible = torch.ones(queries, keys, dtype=torch.bool, device=self.device).tril(keys - queries)
            self._masks[queries, keys, window] = (
                visible.triu(keys - queries - window + 1) if window else visible
            )
        return self._masks[queries, keys, window]


def places(path: Sequence[int], device: torch.device) -> slice | Tensor:
    """An index for a path. Where it has no gap, taking it copies nothing."""
    unbroken = path[-1] - path[0] + 1 == len(path)
    return slice(path[0], path[-1] + 1) if unbroken else torch.tensor(path, device=device)


def _token_by_token(outputs: list[Tensor]) -> Tensor:
    """Joined in the order of memory that the next linear layer reads."""
    if len(outputs) == 1:
        return outputs[0]
    return torch.cat([output.transpose(1, 2) for output in outputs], dim=1).transpose(1, 2)


def attend(layer: Layer, query: Tensor, key: Tensor, value: Tensor, visible: Tensor | None) -> Tensor:
    """Attention over the `visible` keys. No mask means a plain causal square."""
    repeats = query.shape[1] // key.shape[1]
    # On a GPU, grouped heads with a mask would fall back to the kernel that holds every score in memory.
    if repeats > 1 and (layer.needs_scores or not devices.is_cpu(query.device)):
        key, value, repeats = key.repeat_interleave(repeats, 1), value.repeat_interleave(repeats, 1), 1
    if not layer.needs_scores or visible is None:
        return scaled_dot_product_attention(
            query,
            key,
            value,
            visible,
            layer.dropout,
            visible is None,
            scale=layer.scale,
            enable_gqa=repeats > 1,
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
    """The one way into a layout. The result is (1, tokens, heads, head width)."""
    # Autocast leaves a norm's or a rotation's result in fp32, and does not reach every attention kernel.
    device = query.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else value.dtype
    return layout.attend(layer, query.to(dtype), key.to(dtype), value.to(dtype)).transpose(1, 2)


def _forward(
    module: torch.nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    if mask is not None:
        raise NotImplementedError("the model builds a mask of its own")
    return attend_in(options["layout"], Layer.of(module, options), query, key, value).contiguous(), None


AttentionInterface.register(IMPLEMENTATION, _forward)

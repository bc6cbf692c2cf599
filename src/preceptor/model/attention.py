"""The attention function that transformers calls, and the layout of a packed row that it follows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn.functional import dropout, scaled_dot_product_attention
from transformers import AttentionInterface

from preceptor.model.packing import Row, Tokens, shared_length

IMPLEMENTATION = "preceptor"
# The CPU kernel computes the hidden half of a causal square too. Blocks of queries leave most of it out.
QUERIES_PER_BLOCK = {"cpu": 128}


@dataclass(frozen=True)
class Layer:
    """One attention layer, and how its model wants it computed."""

    module: torch.nn.Module
    scale: float | None
    window: int | None
    softcap: float | None
    dropout: float


class Layout(Protocol):
    def attend(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """All four tensors are (1, heads, tokens, head width)."""


@dataclass
class Memory:
    """The keys and values of one sequence, so that the next row need not compute what it shares with it."""

    tokens: Tokens = ()
    layers: dict[torch.nn.Module, tuple[Tensor, Tensor]] = field(default_factory=dict)

    def known(self, prefixes: Sequence[Tokens]) -> int:
        # A prefix's last token is always computed, because its output is what predicts the next one.
        return min(shared_length(self.tokens, prefix[:-1]) for prefix in prefixes)


class PackedRow:
    """Each segment attends to the tokens on its own path, and so to nothing of any other sequence."""

    def __init__(self, row: Row, device: torch.device, memory: Memory | None = None) -> None:
        self.row, self.memory, self.device = row, memory, device
        self.windows_seen: set[int | None] = set()
        self._paths = [torch.tensor(segment.path, device=device) for segment in row.segments]
        self._masks: dict[tuple[int, int, int | None], Tensor] = {}

    def attend(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        self.windows_seen.add(layer.window)
        if self.memory is not None and self.row.known:
            old_key, old_value = (old[:, :, : self.row.known] for old in self.memory.layers[layer.module])
            key, value = torch.cat([old_key, key], dim=2), torch.cat([old_value, value], dim=2)
        self.keep(layer, key, value)
        outputs = []
        queries = query.split([segment.length for segment in self.row.segments], dim=2)
        for own, path in zip(queries, self._paths, strict=True):
            keys, values = key.index_select(2, path), value.index_select(2, path)
            end = len(path) - own.shape[2]
            for block in own.split(QUERIES_PER_BLOCK.get(self.device.type, len(path)), dim=2):
                end += block.shape[2]
                visible = self._mask(block.shape[2], end, layer)
                outputs.append(attend(layer, block, keys[:, :, :end], values[:, :, :end], visible))
        return torch.cat(outputs, dim=2)

    def keep(self, layer: Layer, key: Tensor, value: Tensor) -> None:
        if self.memory is not None:
            last = self._paths[-1]
            self.memory.layers[layer.module] = key.index_select(2, last), value.index_select(2, last)

    def _mask(self, queries: int, keys: int, layer: Layer) -> Tensor | None:
        window = layer.window if layer.window and layer.window < keys else None
        if queries == keys and window is None and layer.softcap is None:
            return None
        if (queries, keys, window) not in self._masks:
            visible = torch.ones(queries, keys, dtype=torch.bool, device=self.device).tril(keys - queries)
            self._masks[queries, keys, window] = (
                visible.triu(keys - queries - window + 1) if window else visible
            )
        return self._masks[queries, keys, window]


def attend(layer: Layer, query: Tensor, key: Tensor, value: Tensor, visible: Tensor | None) -> Tensor:
    """Attention over the `visible` keys. No mask means a plain causal square."""
    repeats = query.shape[1] // key.shape[1]
    # On a GPU, grouped heads with a mask would fall back to the kernel that holds every score in memory.
    if repeats > 1 and (layer.softcap is not None or query.device.type != "cpu"):
        key, value, repeats = key.repeat_interleave(repeats, 1), value.repeat_interleave(repeats, 1), 1
    if layer.softcap is None or visible is None:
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
    scores = (torch.tanh(scores / layer.softcap) * layer.softcap).masked_fill(~visible, -torch.inf)
    return dropout(scores.softmax(-1, dtype=torch.float32), layer.dropout).to(value.dtype) @ value


def _forward(
    module: torch.nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: None, **options: Any
) -> tuple[Tensor, None]:
    window, softcap = options.get("sliding_window"), options.get("softcap")
    layer = Layer(module, options.get("scaling"), window, softcap, options.get("dropout", 0.0))
    layout: Layout = options["layout"]
    return layout.attend(layer, query, key, value).transpose(1, 2).contiguous(), None


AttentionInterface.register(IMPLEMENTATION, _forward)

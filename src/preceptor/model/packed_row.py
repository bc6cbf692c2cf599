"""Attention within a packed row: each token sees its own path, and so nothing of any other sequence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention.varlen import varlen_attn

from preceptor.model import causal, devices
from preceptor.model.attention import Layer, attend
from preceptor.model.packing import Row, Segment, Tokens, shared_length

# The CPU kernel computes the hidden half of a causal square too. Blocks of queries leave most of it out.
QUERIES_PER_BLOCK = 128
# On a GPU, blocks only bound the memory that masks and scores take.
QUERIES_PER_GPU_BLOCK = 512
LONG_SEGMENT = 64


@dataclass
class KVCache:
    """The keys and values of one sequence, so that the next row need not compute what it shares with it."""

    tokens: Tokens = ()
    layers: dict[torch.nn.Module, tuple[Tensor, Tensor]] = field(default_factory=dict)

    def copy(self) -> KVCache:
        return KVCache(self.tokens, dict(self.layers))

    def known(self, prefixes: Sequence[Tokens]) -> int:
        # A prefix's last token is always computed, because its output is what predicts the next one.
        return min(shared_length(self.tokens, prefix[:-1]) for prefix in prefixes)


class _Block(NamedTuple):
    """Neighbouring queries, the keys that any of them sees, and which sees which."""

    queries: int
    keys: slice | Tensor
    visible: Tensor


class PackedRow:
    def __init__(
        self, row: Row, wanted: Sequence[int], device: torch.device, cache: KVCache | None = None
    ) -> None:
        self.row, self.cache, self.device = row, cache, device
        self.wanted: Tensor | None = torch.tensor(wanted, device=device) - row.known
        self._blocks: dict[int | None, list[_Block]] = {}

    def attend(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        if self.cache is not None and self.row.known:
            old_key, old_value = (old[:, : self.row.known] for old in self.cache.layers[layer.module])
            key, value = torch.cat([old_key, key], dim=1), torch.cat([old_value, value], dim=1)
        self.keep(layer, key, value)
        if not (layer.needs_scores or layer.dropout):
            if query.shape[3] == value.shape[3] and devices.has_flash_attention(query):
                return self._in_one_call(layer, query, key, value)
            sees_all = self._longest <= (layer.window or self._longest)
            # In bf16 the CPU's own kernel takes twice as long, but a call for each segment has its cost too.
            gains = query.dtype == torch.bfloat16 and self._has_long_segments
            if sees_all and devices.is_cpu(self.device) and (query.requires_grad or gains):
                return self._by_segments(layer, query, key, value)
        return self._by_blocks(layer, query, key, value)

    def keep(self, layer: Layer, key: Tensor, value: Tensor) -> None:
        if self.cache is not None:
            self.cache.layers[layer.module] = key[:, self._last_path], value[:, self._last_path]

    def _in_one_call(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """FlashAttention lines each segment's queries up with the end of its keys."""
        along_paths, query_starts, key_starts = self._ragged
        attended = varlen_attn(
            query[0],
            key[0].index_select(0, along_paths),
            value[0].index_select(0, along_paths),
            query_starts,
            key_starts,
            max(segment.length for segment in self.row.segments),
            self._longest,
            scale=layer.scale,
            window_size=(layer.window - 1 if layer.window else -1, 0),
            enable_gqa=query.shape[2] != key.shape[2],
        )
        assert isinstance(attended, Tensor)
        return attended[None]

    def _by_segments(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        queries = query.split([segment.length for segment in self.row.segments], dim=1)
        scale = layer.scale or query.shape[3] ** -0.5
        outputs = [
            causal.causal(own, key[:, path], value[:, path], scale)
            for own, path in zip(queries, self._paths, strict=True)
        ]
        return _joined(outputs)

    def _by_blocks(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        if layer.window not in self._blocks:
            size = QUERIES_PER_BLOCK if devices.is_cpu(self.device) else QUERIES_PER_GPU_BLOCK
            pieces = _in_blocks(self.row.segments, size)
            self._blocks[layer.window] = [self._block(each, layer.window) for each in pieces]
        blocks = self._blocks[layer.window]
        outputs = []
        for block, own in zip(blocks, query.split([block.queries for block in blocks], dim=1), strict=True):
            keys, values = key[:, block.keys].transpose(1, 2), value[:, block.keys].transpose(1, 2)
            outputs.append(attend(layer, own.transpose(1, 2), keys, values, block.visible).transpose(1, 2))
        return _joined(outputs)

    def _block(self, pieces: Sequence[Segment], window: int | None) -> _Block:
        paths = [np.array(each.path[-each.length - window + 1 :] if window else each.path) for each in pieces]
        keys, masks = np.unique(np.concatenate(paths)), []
        for piece, path in zip(pieces, paths, strict=True):
            distance = np.arange(len(path) - piece.length, len(path))[:, None] - np.arange(len(path))
            masks.append(np.zeros((piece.length, len(keys)), bool))
            masks[-1][:, keys.searchsorted(path)] = (distance >= 0) & (distance < (window or len(path)))
        visible = torch.from_numpy(np.concatenate(masks)).to(self.device)
        return _Block(len(visible), _index(keys.tolist(), self.device), visible)

    @cached_property
    def _longest(self) -> int:
        return max(len(segment.path) for segment in self.row.segments)

    @property
    def _has_long_segments(self) -> bool:
        return len(self.row.tokens) >= LONG_SEGMENT * len(self.row.segments)

    @cached_property
    def _paths(self) -> list[slice | Tensor]:
        return [_index(segment.path, self.device) for segment in self.row.segments]

    @cached_property
    def _last_path(self) -> slice | Tensor:
        return _index(self.row.segments[-1].path, self.device)

    @cached_property
    def _ragged(self) -> tuple[Tensor, Tensor, Tensor]:
        """All the paths end to end, and where each segment's queries and keys start."""
        segments = self.row.segments
        along_paths = torch.tensor(list(chain.from_iterable(each.path for each in segments)))
        query_starts, key_starts = (
            torch.tensor([0, *accumulate(lengths)], dtype=torch.int32, device=self.device)
            for lengths in ([each.length for each in segments], [len(each.path) for each in segments])
        )
        return along_paths.to(self.device), query_starts, key_starts


def _in_blocks(segments: Sequence[Segment], size: int) -> Iterator[list[Segment]]:
    """Short segments share a block, and a long one is cut into several."""
    block: list[Segment] = []
    for segment in segments:
        for start in range(0, segment.length, size):
            length = min(size, segment.length - start)
            if length + sum(piece.length for piece in block) > size:
                yield block
                block = []
            block.append(Segment(length, segment.path[: len(segment.path) - segment.length + start + length]))
    yield block


def _index(places: Sequence[int], device: torch.device) -> slice | Tensor:
    """For places in rising order. Where they have no gap, taking them copies nothing."""
    unbroken = places[-1] - places[0] + 1 == len(places)
    return slice(places[0], places[-1] + 1) if unbroken else torch.tensor(places, device=device)


def _joined(outputs: list[Tensor]) -> Tensor:
    return torch.cat(outputs, dim=1) if outputs[1:] else outputs[0]

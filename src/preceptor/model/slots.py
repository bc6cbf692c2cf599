"""The cached keys and values of a batch's generations, and attention from new tokens into them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn.functional import pad

from preceptor.model import devices
from preceptor.model.attention import Layer, attend

# On a CPU, reading the cache is a third of a step, so each few slots read only as far as their longest.
SLOTS_AT_ONCE = 6
# The cache's sizes are multiples of these, and so is the length that a GPU reads, so shapes seldom change.
SLOT_STEP, TOKEN_STEP = 4, 128
GROWTH = 1.25


class Slots:
    """Each layer's cache is (slots, heads, tokens, head width). It grows and shrinks with its use."""

    def __init__(self, most: int) -> None:
        self._most, self.count, self.length = most, 0, 0
        self._layers: dict[torch.nn.Module, tuple[Tensor, Tensor]] = {}

    def make_room(self, count: int, tokens: int) -> None:
        wanted = min(self._most, _rounded_up(count, SLOT_STEP)), _rounded_up(GROWTH * tokens, TOKEN_STEP)
        is_wasteful = self.count * self.length > 2 * wanted[0] * wanted[1]
        if count > self.count or tokens > self.length or is_wasteful:
            # Negative padding cuts.
            more = (0, 0, 0, wanted[1] - self.length, 0, 0, 0, wanted[0] - self.count)
            self.count, self.length = wanted
            for module, (keys, values) in self._layers.items():
                self._layers[module] = pad(keys, more), pad(values, more)

    def write(
        self, layer: Layer, places: tuple[Tensor, ...], key: Tensor, value: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`places` has each token's slot and its position. Returns the layer's whole cache."""
        if layer.module not in self._layers:
            shape = (self.count, key.shape[2], self.length)
            empty = key.new_zeros(*shape, key.shape[3]), value.new_zeros(*shape, value.shape[3])
            # The other lane may have come first.
            self._layers.setdefault(layer.module, empty)
        keys, values = self._layers[layer.module]
        keys.transpose(1, 2)[places], values.transpose(1, 2)[places] = key, value
        return keys, values

    @torch.inference_mode()
    def move(self, source: int, target: int, tokens: int) -> None:
        for stored in (tensor for pair in self._layers.values() for tensor in pair):
            stored[target, :, :tokens] = stored[source, :, :tokens]


@dataclass(frozen=True)
class _Group:
    """Slots that attend in one call. Each has as many queries, so some repeat their last."""

    slots: slice
    # For each slot and key head, its queries' rows among all tokens and heads.
    queries: Tensor
    visible: Tensor


class Step:
    """The layout of a row that holds the newest tokens of each slot, in the order of the slots."""

    wanted: Tensor | None = None

    def __init__(self, slots: Slots, positions: Sequence[range], device: torch.device) -> None:
        self._slots, self._ranges, self._device = slots, positions, device
        self.positions = [position for own in positions for position in own]
        self._places = (
            torch.tensor([slot for slot, own in enumerate(positions) for _ in own], device=device),
            torch.tensor(self.positions, device=device),
        )
        self._plans: dict[tuple[int, int, int | None], tuple[list[_Group], Tensor]] = {}

    def attend(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        keys, values = self._slots.write(layer, self._places, key, value)
        _, _, heads, width = query.shape
        shape = heads, key.shape[2], layer.window
        if shape not in self._plans:
            self._plans[shape] = self._plan(*shape)
        groups, order = self._plans[shape]
        # The heads that share a key stand in for a sequence of queries, so the cache is never copied.
        queries, outputs = query.reshape(-1, width), []
        for group in groups:
            seen = group.slots, slice(None), slice(group.visible.shape[3])
            own = torch.embedding(queries, group.queries)
            attended = attend(_for_queries(layer, own), own, keys[seen], values[seen], group.visible)
            outputs.append(attended.flatten(0, 2))
        joined = torch.cat(outputs) if outputs[1:] else outputs[0]
        return torch.embedding(joined, order)

    def _plan(self, heads: int, key_heads: int, window: int | None) -> tuple[list[_Group], Tensor]:
        """The groups, and for each token and head its row among their outputs."""
        on_cpu, count, sharing = devices.is_cpu(self._device), len(self._ranges), heads // key_heads
        counts = torch.tensor([len(own) for own in self._ranges])
        firsts = torch.tensor([0, *accumulate(map(len, self._ranges[:-1]))])
        positions, groups, rows = torch.tensor(self.positions), [], []
        for start in range(0, count, SLOTS_AT_ONCE if on_cpu else count):
            slots = slice(start, min(start + SLOTS_AT_ONCE, count) if on_cpu else count)
            # In bf16, the CPU's kernel takes several times as long for one query as for two.
            each = max(*map(len, self._ranges[slots]), 2 if on_cpu and sharing == 1 else 1)
            tokens = firsts[slots, None] + torch.arange(each).minimum(counts[slots, None] - 1)
            queries = tokens[:, None, :, None] * heads + torch.arange(heads).view(key_heads, 1, sharing)
            length = max(own.stop for own in self._ranges[slots])
            distance = positions[tokens].repeat_interleave(sharing, 1)[:, None, :, None].to(self._device)
            distance = distance - torch.arange(
                length if on_cpu else _rounded_up(length, TOKEN_STEP), device=self._device
            )
            visible = (distance >= 0) & (distance < (window or length))
            groups.append(_Group(slots, queries.flatten(2).to(self._device), visible))
            rows.append(queries.flatten())
        # A query that was repeated has the same output in each of its places.
        asked = torch.cat(rows)
        order = torch.empty(len(positions) * heads, dtype=torch.long).scatter_reduce_(
            0, asked, torch.arange(len(asked)), "amin", include_self=False
        )
        return groups, order.view(1, -1, heads).to(self._device)


def _for_queries(layer: Layer, queries: Tensor) -> Layer:
    """With its sinks in the order of the queries."""
    if layer.sinks is None:
        return layer
    sinks = layer.sinks.view(1, queries.shape[1], -1, 1)
    return replace(layer, sinks=sinks.repeat(1, 1, queries.shape[2] // sinks.shape[2], 1))


def _rounded_up(number: float, step: int) -> int:
    return int(-(-number // step)) * step

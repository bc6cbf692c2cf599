"""Generation on the fast path, in a batch whose finished rows are replaced at once."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import pad

from preceptor.model import devices
from preceptor.model.attention import KVCache, Layer, PackedRow, attend, places
from preceptor.model.lanes import are_even, in_lanes
from preceptor.model.packing import Row, pack, rows_of, share_out
from preceptor.model.sampling import Generation, write_next
from preceptor.model.score import Scorer

# On a CPU, reading the cache is a third of a step, so each few slots read only as far as their longest.
SLOTS_AT_ONCE = 6


class PackedBatch:
    """The generations in progress and their cached keys and values. Generation n always has slot n."""

    wanted: Tensor | None = None

    def __init__(self, scorer: Scorer, slots: int, length: int) -> None:
        self.scorer, self.slots, self.length = scorer, slots, length
        self.generations: list[Generation] = []
        self._cache: dict[torch.nn.Module, tuple[Tensor, Tensor]] = {}
        self._prefix_cache = KVCache()
        self._positions = torch.empty(0)
        self._visible: dict[int | None, list[Tensor]] = {}

    @property
    def room(self) -> int:
        return self.slots - len(self.generations)

    def admit(self, arrivals: Sequence[Generation]) -> None:
        """Read the new prompts in packed rows, and write the first token of each answer."""
        self._make_room(max(generation.length for generation in arrivals))
        slots = range(len(self.generations), len(self.generations) + len(arrivals))
        prompts = [[generation.tokens] for generation in arrivals]
        shares, loads = share_out(prompts, self.scorer.lanes)
        shares = shares if are_even(loads) else [list(range(len(arrivals)))]

        def read(share: list[int], prefix_cache: KVCache) -> Iterator[bool]:
            for row in rows_of(share, prompts, self.scorer.row_tokens, carry=True):
                self._read({slots[index]: arrivals[index] for index in row}, prefix_cache)
                yield True

        prefix_caches = [self._prefix_cache, *(self._prefix_cache.copy() for _ in shares[1:])]
        deque(in_lanes(list(map(read, shares, prefix_caches))), maxlen=0)
        self.generations += arrivals

    @torch.no_grad()
    def _read(self, generations: dict[int, Generation], prefix_cache: KVCache) -> None:
        """One row of prompts, each into its slot."""
        prefixes = [generation.tokens for generation in generations.values()]
        row = pack(prefixes, prefix_cache.known(prefixes))
        states = self.scorer.hidden_states(
            row.tokens, row.positions, _Prefill(row, list(generations), self, prefix_cache)
        )
        prefix_cache.tokens = max(prefixes)
        self._write(list(generations.values()), states)

    @torch.no_grad()
    def step(self) -> None:
        positions = [generation.length - 1 for generation in self.generations]
        self._make_room(max(positions) + 1)
        self._positions = torch.tensor(positions, device=self.scorer.device)
        self._visible.clear()
        self._write(
            self.generations,
            self.scorer.hidden_states(
                [generation.written[-1] for generation in self.generations], positions, self
            ),
        )

    def release(self, leaves: Callable[[Generation], bool]) -> Iterator[Generation]:
        for slot in reversed(range(len(self.generations))):
            generation = self.generations[slot]
            if leaves(generation):
                last = self.generations.pop()
                if last is not generation:
                    self.generations[slot] = last
                    for stored in (tensor for pair in self._cache.values() for tensor in pair):
                        stored[slot, :, : last.length] = stored[len(self.generations), :, : last.length]
                yield generation

    def _make_room(self, tokens: int) -> None:
        """A server cannot know how long its answers will be, so its cache starts small."""
        if tokens > self.length:
            more = max(tokens - self.length, self.length // 2)
            self.length += more
            for module, (keys, values) in self._cache.items():
                self._cache[module] = pad(keys, (0, 0, 0, more)), pad(values, (0, 0, 0, more))

    def storage(self, layer: Layer, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        if layer.module not in self._cache:
            shape = (self.slots, key.shape[1], self.length)
            empty = key.new_zeros(*shape, key.shape[3]), value.new_zeros(*shape, value.shape[3])
            # The other lane may have come first.
            self._cache.setdefault(layer.module, empty)
        return self._cache[layer.module]

    def attend(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """The row holds one new token of each generation, and each attends to its own slot."""
        count = len(self.generations)
        keys, values = self.storage(layer, key, value)
        slots = torch.arange(count, device=key.device)
        keys[slots, :, self._positions] = key[0].transpose(0, 1)
        values[slots, :, self._positions] = value[0].transpose(0, 1)
        # The heads that share a key stand in for a sequence of queries, so the cache is never copied.
        queries = query[0].transpose(0, 1).reshape(count, key.shape[1], -1, query.shape[3])
        if layer.sinks is not None:
            layer = replace(layer, sinks=layer.sinks.view(1, key.shape[1], -1, 1))
        outputs, start = [], 0
        for visible in self._masks(layer.window):
            own, length = slice(start, start + len(visible)), visible.shape[-1]
            start = own.stop
            outputs.append(
                attend(layer, queries[own], keys[own, :, :length], values[own, :, :length], visible)
            )
        return torch.cat(outputs).reshape(count, query.shape[1], -1).transpose(0, 1)[None]

    def _masks(self, window: int | None) -> list[Tensor]:
        """For each group of slots, the cached places that each one's new token sees."""
        if window not in self._visible:
            self._visible[window] = []
            at_once = SLOTS_AT_ONCE if devices.is_cpu(self.scorer.device) else self.slots
            for positions in self._positions.split(at_once):
                distance = positions[:, None] - torch.arange(
                    int(positions.max()) + 1, device=positions.device
                )
                visible = (distance >= 0) & (distance < (window or self.length))
                self._visible[window].append(visible[:, None, None])
        return self._visible[window]

    def _write(self, generations: Sequence[Generation], states: Tensor) -> None:
        write_next(generations, self.scorer.logits(states))


class _Prefill(PackedRow):
    def __init__(self, row: Row, slots: Sequence[int], batch: PackedBatch, prefix_cache: KVCache) -> None:
        super().__init__(row, [path[-1] for path in row.paths], batch.scorer.device, prefix_cache)
        self._batch = batch
        self._prompts = [
            (slot, len(path), places(path, self.device)) for slot, path in zip(slots, row.paths, strict=True)
        ]

    def keep(self, layer: Layer, key: Tensor, value: Tensor) -> None:
        super().keep(layer, key, value)
        keys, values = self._batch.storage(layer, key, value)
        for slot, length, path in self._prompts:
            keys[slot, :, :length] = key[0][:, path]
            values[slot, :, :length] = value[0][:, path]

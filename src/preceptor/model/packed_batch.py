"""Generation on the fast path, in a batch whose finished rows are replaced at once."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import pad

from preceptor.model import devices
from preceptor.model.attention import Layer, Memory, PackedRow, attend, places
from preceptor.model.lanes import are_even, in_lanes
from preceptor.model.packing import Row, pack, rows_of, share_out
from preceptor.model.sampling import Job, write_next
from preceptor.model.score import Scorer

# On a CPU, reading the cache is a third of a step, so each few slots read only as far as their longest.
SLOTS_AT_ONCE = 6


class PackedBatch:
    """The jobs in progress and their cached keys and values. Job n always has slot n."""

    wanted: Tensor | None = None

    def __init__(self, scorer: Scorer, slots: int, length: int) -> None:
        self.scorer, self.slots, self.length = scorer, slots, length
        self.jobs: list[Job] = []
        self._cache: dict[torch.nn.Module, tuple[Tensor, Tensor]] = {}
        self._memory = Memory()
        self._positions = torch.empty(0)
        self._visible: dict[int | None, list[Tensor]] = {}

    @property
    def room(self) -> int:
        return self.slots - len(self.jobs)

    def admit(self, arrivals: Sequence[Job]) -> None:
        """Read the new prompts in packed rows, and write the first token of each answer."""
        self._make_room(max(job.length for job in arrivals))
        slots = range(len(self.jobs), len(self.jobs) + len(arrivals))
        prompts = [[job.tokens] for job in arrivals]
        shares, loads = share_out(prompts, self.scorer.lanes)
        shares = shares if are_even(loads) else [list(range(len(arrivals)))]

        def read(share: list[int], memory: Memory) -> Iterator[bool]:
            for row in rows_of(share, prompts, self.scorer.row_tokens, carry=True):
                self._read({slots[index]: arrivals[index] for index in row}, memory)
                yield True

        memories = [self._memory, *(self._memory.copy() for _ in shares[1:])]
        deque(in_lanes(list(map(read, shares, memories))), maxlen=0)
        self.jobs += arrivals

    @torch.no_grad()
    def _read(self, jobs: dict[int, Job], memory: Memory) -> None:
        """One row of prompts, each into its slot."""
        prefixes = [job.tokens for job in jobs.values()]
        row = pack(prefixes, memory.known(prefixes))
        states = self.scorer.hidden_states(row.tokens, row.positions, _Prefill(row, list(jobs), self, memory))
        memory.tokens = max(prefixes)
        self._write(list(jobs.values()), states)

    @torch.no_grad()
    def step(self) -> None:
        positions = [job.length - 1 for job in self.jobs]
        self._make_room(max(positions) + 1)
        self._positions = torch.tensor(positions, device=self.scorer.device)
        self._visible.clear()
        self._write(
            self.jobs, self.scorer.hidden_states([job.written[-1] for job in self.jobs], positions, self)
        )

    def release(self, leaves: Callable[[Job], bool]) -> Iterator[Job]:
        for slot in reversed(range(len(self.jobs))):
            job = self.jobs[slot]
            if leaves(job):
                last = self.jobs.pop()
                if last is not job:
                    self.jobs[slot] = last
                    for stored in (tensor for pair in self._cache.values() for tensor in pair):
                        stored[slot, :, : last.length] = stored[len(self.jobs), :, : last.length]
                yield job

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
        """The row holds one new token of each job, and each attends to its own slot."""
        count = len(self.jobs)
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
            own, length = slice(start, start := start + len(visible)), visible.shape[-1]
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

    def _write(self, jobs: Sequence[Job], states: Tensor) -> None:
        write_next(jobs, self.scorer.logits(states))


class _Prefill(PackedRow):
    def __init__(self, row: Row, slots: Sequence[int], batch: PackedBatch, memory: Memory) -> None:
        super().__init__(row, [path[-1] for path in row.paths], batch.scorer.device, memory)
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

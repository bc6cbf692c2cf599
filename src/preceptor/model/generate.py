"""Generation in a batch whose finished rows are replaced at once, so that none is paid for twice."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers import GenerationConfig

from preceptor.files import digest
from preceptor.model.attention import Layer, Memory, PackedRow, attend, places
from preceptor.model.lanes import are_even, available_lanes, in_lanes
from preceptor.model.packing import Row, Tokens, pack, rows_of, share_out
from preceptor.model.score import Scorer
from preceptor.replies import Decoding

MAX_BATCH = 64
# On a CPU, reading the cache is a third of a step, so each few slots read only as far as their longest.
SLOTS_AT_ONCE = {"cpu": 6}


@dataclass(eq=False)
class Job:
    index: int
    prefix: Tokens
    allowance: int
    decoding: Decoding
    written: list[int] = field(default_factory=list)
    # If not None, each written token's log-probability is kept, with this many of the likeliest beside it.
    alternatives: int | None = None
    log_probs: list[tuple[float, list[tuple[int, float]]]] = field(default_factory=list)
    # Set from outside, to end it before its allowance.
    stopped: bool = False

    def seed(self) -> int:
        """From the job's own tokens, so that a sampled answer does not depend on its batch."""
        return int(digest([self.decoding.seed, self.prefix, len(self.written)])[:15], 16)


def generate(
    scorer: Scorer, jobs: Sequence[Job], stop_ids: Collection[int], cache_tokens: int
) -> Iterator[Job]:
    """The jobs as they finish, each with `written` filled in. The cache holds at most `cache_tokens`."""
    if not scorer.fast:
        yield from (_generate_plainly(scorer, job, stop_ids) for job in jobs)
        return
    waiting = deque(sorted(jobs, key=lambda job: len(job.prefix) + job.allowance, reverse=True))
    while waiting:
        length = len(waiting[0].prefix) + waiting[0].allowance
        batch = Batch(scorer, max(1, min(MAX_BATCH, len(waiting), cache_tokens // length)), length)
        while True:
            # Much shorter prompts wait for a batch of their own, which has room for more of them.
            arrivals: list[Job] = []
            while waiting and len(batch.jobs) + len(arrivals) < batch.slots:
                if (
                    2 * (len(waiting[0].prefix) + waiting[0].allowance) < length
                    and batch.slots < MAX_BATCH // 2
                ):
                    break
                arrivals.append(waiting.popleft())
            if arrivals:
                batch.admit(arrivals)
            elif batch.jobs:
                batch.step()
            else:
                break
            yield from batch.release(stop_ids)


class Batch:
    """The jobs in progress and their cached keys and values. Job n always has slot n."""

    wanted: Tensor | None = None

    def __init__(self, scorer: Scorer, slots: int, length: int) -> None:
        self.scorer, self.slots, self.length = scorer, slots, length
        self.jobs: list[Job] = []
        self._cache: dict[torch.nn.Module, tuple[Tensor, Tensor]] = {}
        self._memory = Memory()
        self._positions = torch.empty(0)
        self._visible: dict[int | None, list[Tensor]] = {}

    def admit(self, arrivals: Sequence[Job]) -> None:
        """Read the new prompts in packed rows, and write the first token of each answer."""
        self._make_room(max(len(job.prefix) for job in arrivals))
        slots = range(len(self.jobs), len(self.jobs) + len(arrivals))
        prompts = [[job.prefix] for job in arrivals]
        shares, loads = share_out(prompts, available_lanes(self.scorer.device))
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
        prefixes = [job.prefix for job in jobs.values()]
        row = pack(prefixes, memory.known(prefixes))
        states = self.scorer.hidden_states(row.tokens, row.positions, _Prefill(row, list(jobs), self, memory))
        memory.tokens = max(prefixes)
        self._write(list(jobs.values()), states)

    @torch.no_grad()
    def step(self) -> None:
        positions = [len(job.prefix) + len(job.written) - 1 for job in self.jobs]
        self._make_room(max(positions) + 1)
        self._positions = torch.tensor(positions, device=self.scorer.device)
        self._visible.clear()
        self._write(
            self.jobs, self.scorer.hidden_states([job.written[-1] for job in self.jobs], positions, self)
        )

    def release(self, stop_ids: Collection[int]) -> Iterator[Job]:
        for slot in reversed(range(len(self.jobs))):
            job = self.jobs[slot]
            if job.stopped or job.written[-1] in stop_ids or len(job.written) >= job.allowance:
                last = self.jobs.pop()
                if last is not job:
                    self.jobs[slot] = last
                    used = len(last.prefix) + len(last.written)
                    for stored in (tensor for pair in self._cache.values() for tensor in pair):
                        stored[slot, :, :used] = stored[len(self.jobs), :, :used]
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
            for positions in self._positions.split(SLOTS_AT_ONCE.get(self.scorer.device.type, self.slots)):
                distance = positions[:, None] - torch.arange(
                    int(positions.max()) + 1, device=positions.device
                )
                visible = (distance >= 0) & (distance < (window or self.length))
                self._visible[window].append(visible[:, None, None])
        return self._visible[window]

    def _write(self, jobs: Sequence[Job], states: Tensor) -> None:
        _write(jobs, self.scorer.logits(states))


class PlainBatch(Batch):
    """For a model off the fast path: its own forward pass, over the whole text for every token."""

    def admit(self, arrivals: Sequence[Job]) -> None:
        self._extend(arrivals)
        self.jobs += arrivals

    def step(self) -> None:
        self._extend(self.jobs)

    @torch.no_grad()
    def _extend(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            tokens = torch.tensor([[*job.prefix, *job.written]], device=self.scorer.device)
            _write([job], self.scorer.network(input_ids=tokens, use_cache=False).logits[:, -1].float())


class _Prefill(PackedRow):
    def __init__(self, row: Row, slots: Sequence[int], batch: Batch, memory: Memory) -> None:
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


def _write(jobs: Sequence[Job], logits: Tensor) -> None:
    for job, own, likeliest in zip(jobs, logits, logits.argmax(-1).tolist(), strict=True):
        job.written.append(_sample(job, own) if job.decoding.temperature else likeliest)
        if job.alternatives is not None:
            log_probs = own.log_softmax(-1)
            values, tokens = log_probs.topk(job.alternatives)
            others = list(zip(tokens.tolist(), values.tolist(), strict=True))
            job.log_probs.append((log_probs[job.written[-1]].item(), others))


def _sample(job: Job, logits: Tensor) -> int:
    # With the largest at 0, no temperature is small enough to overflow.
    chances = torch.softmax((logits - logits.max()).cpu().double() / job.decoding.temperature, dim=-1)
    if job.decoding.top_p < 1:
        ranked, tokens = chances.sort(descending=True)
        chances[tokens[ranked.cumsum(0) - ranked > job.decoding.top_p]] = 0
    return int(torch.multinomial(chances, 1, generator=torch.Generator().manual_seed(job.seed())))


def _generate_plainly(scorer: Scorer, job: Job, stop_ids: Collection[int]) -> Job:
    temperature = job.decoding.temperature
    sampling = {"temperature": temperature, "top_k": 0, "top_p": 1.0} if temperature else {}
    config = GenerationConfig(
        max_new_tokens=job.allowance,
        do_sample=bool(temperature),
        repetition_penalty=1.0,
        eos_token_id=list(stop_ids),
        pad_token_id=min(stop_ids),
        **sampling,
    )
    torch.manual_seed(job.seed())
    tokens = torch.tensor([job.prefix], device=scorer.device)
    output = scorer.network.generate(tokens, attention_mask=torch.ones_like(tokens), generation_config=config)
    job.written = output[0, len(job.prefix) :].tolist()
    return job

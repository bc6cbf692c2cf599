"""Generation on the fast path, in a batch whose finished rows are replaced at once."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from preceptor.model import devices
from preceptor.model.attention import Layer
from preceptor.model.drafting import LONGEST_DRAFT, Drafter, least_chance, write_drafted
from preceptor.model.lanes import are_even, in_lanes
from preceptor.model.packed_row import KVCache, PackedRow
from preceptor.model.packing import Row, Tokens, pack, rows_of, share_out
from preceptor.model.sampling import Generation, write_next
from preceptor.model.score import Scorer
from preceptor.model.slots import Slots, Step

# A prompt that is longer than a row is read ahead in pieces of this share of one.
PIECES_PER_ROW = 4


class PackedBatch:
    """The generations in progress and their cached keys and values. Generation n always has slot n."""

    def __init__(self, scorer: Scorer, slots: int, prefix_cache: KVCache) -> None:
        self.scorer, self.slots = scorer, slots
        self.generations: list[Generation] = []
        self.cache = Slots(slots)
        self._prefix_cache, self._read_ahead = prefix_cache, KVCache()
        self._drafters: dict[Generation, Drafter] = {}

    @property
    def room(self) -> int:
        return self.slots - len(self.generations)

    @torch.inference_mode()
    def read_ahead(self, generation: Generation) -> bool:
        tokens, piece = generation.tokens, max(1, self.scorer.row_tokens // PIECES_PER_ROW)
        cache = max(self._read_ahead, self._prefix_cache, key=lambda each: each.known([tokens])).copy()
        known = cache.known([tokens])
        if len(tokens) - known <= piece:
            self._prefix_cache.tokens, self._prefix_cache.layers = cache.tokens, cache.layers
            self._read_ahead = KVCache()
            return True
        row = pack([tokens[: known + piece]], known)
        layout = PackedRow(row, row.paths[0][-1:], self.scorer.device, cache)
        self.scorer.hidden_states(row.tokens, row.positions, layout)
        cache.tokens, self._read_ahead = tokens[: known + piece], cache
        return False

    def admit(self, arrivals: Sequence[Generation]) -> None:
        """Read the new prompts in packed rows, and write the first token of each answer."""
        everyone = [*self.generations, *arrivals]
        self.cache.make_room(len(everyone), max(generation.length for generation in everyone))
        slots = range(len(self.generations), len(everyone))
        prompts = [[generation.tokens] for generation in arrivals]
        shares, loads = _shares(prompts, self.scorer.lanes)
        shares = shares if are_even(loads) else [list(range(len(arrivals)))]

        def read(share: list[int], prefix_cache: KVCache) -> Iterator[bool]:
            for row in rows_of(share, prompts, self.scorer.row_tokens, carry=True):
                self._read({slots[index]: arrivals[index] for index in row}, prefix_cache)
                yield True

        prefix_caches = [self._prefix_cache, *(self._prefix_cache.copy() for _ in shares[1:])]
        deque(in_lanes(list(map(read, shares, prefix_caches, strict=True))), maxlen=0)
        self.generations = everyone
        self._drafters.update((generation, Drafter(generation)) for generation in arrivals)

    @torch.inference_mode()
    def _read(self, generations: dict[int, Generation], prefix_cache: KVCache) -> None:
        """One row of prompts, each into its slot."""
        prefixes = [generation.tokens for generation in generations.values()]
        row = pack(prefixes, prefix_cache.known(prefixes))
        states = self.scorer.hidden_states(
            row.tokens, row.positions, _Prefill(row, list(generations), self, prefix_cache)
        )
        prefix_cache.tokens = max(prefixes)
        write_next(list(generations.values()), self.scorer.logits(states))

    @torch.inference_mode()
    def step(self) -> None:
        least = least_chance(devices.kind(self.scorer.device), len(self.generations))
        drafts = [self._drafters[each].draft(least, self._room_to_draft(each)) for each in self.generations]
        tokens, positions = [], []
        for generation, draft in zip(self.generations, drafts, strict=True):
            tokens += [generation.written[-1], *draft]
            positions.append(range(generation.length - 1, generation.length + len(draft)))
        self.cache.make_room(len(positions), max(own.stop for own in positions))
        layout = Step(self.cache, positions, self.scorer.device)
        states = self.scorer.hidden_states(tokens, layout.positions, layout)
        write_drafted(self.generations, drafts, self.scorer.logits(states))

    def release(self, leaves: Callable[[Generation], bool]) -> Iterator[Generation]:
        for slot in reversed(range(len(self.generations))):
            generation = self.generations[slot]
            if leaves(generation):
                last = self.generations.pop()
                del self._drafters[generation]
                if last is not generation:
                    self.generations[slot] = last
                    self.cache.move(len(self.generations), slot, last.length)
                yield generation

    def _room_to_draft(self, generation: Generation) -> int:
        """With LongRoPE, one position past the short length would change the rotation of all the others."""
        short = self.scorer.short_length
        return LONGEST_DRAFT if short is None or generation.length > short else short - generation.length


def _shares(prompts: Sequence[list[Tokens]], lanes: int) -> tuple[list[list[int]], list[int]]:
    """As `share_out`, but the samples of a prompt stay together, so that it is read once."""
    copies: dict[Tokens, list[int]] = {}
    for index, (prompt,) in enumerate(prompts):
        copies.setdefault(prompt, []).append(index)
    indices = list(copies.values())
    shares, loads = share_out([[prompt] for prompt in copies], lanes)
    return [[index for each in share for index in indices[each]] for share in shares], loads


class _Prefill(PackedRow):
    def __init__(self, row: Row, slots: Sequence[int], batch: PackedBatch, prefix_cache: KVCache) -> None:
        super().__init__(row, [path[-1] for path in row.paths], batch.scorer.device, prefix_cache)
        self._slots = batch.cache
        owners = [slot for slot, path in zip(slots, row.paths, strict=True) for _ in path]
        positions = [position for path in row.paths for position in range(len(path))]
        self._targets = torch.tensor([owners, positions], device=self.device).unbind()
        self._sources = torch.tensor([place for path in row.paths for place in path], device=self.device)

    def keep(self, layer: Layer, key: Tensor, value: Tensor) -> None:
        super().keep(layer, key, value)
        self._slots.write(layer, self._targets, key[:, self._sources], value[:, self._sources])

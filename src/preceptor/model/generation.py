"""Writing many answers at once."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, takewhile
from typing import Protocol

from preceptor.model.packed_batch import PackedBatch
from preceptor.model.packed_row import KVCache
from preceptor.model.plain_batch import PlainBatch
from preceptor.model.sampling import Generation
from preceptor.model.score import Scorer

MAX_BATCH = 64


class Batch(Protocol):
    """The generations in progress."""

    @property
    def generations(self) -> list[Generation]: ...

    @property
    def room(self) -> int:
        """How many more generations are worth admitting now."""

    def read_ahead(self, generation: Generation) -> bool:
        """Reads a piece of a long prompt, or says that it is time to admit the rest."""

    def admit(self, arrivals: Sequence[Generation]) -> None:
        """Reads what the generations have so far, and writes a token of each."""

    def step(self) -> None:
        """Writes at least one more token of every generation."""

    def release(self, leaves: Callable[[Generation], bool]) -> Iterator[Generation]: ...


def new_batch(scorer: Scorer, slots: int, prefix_cache: KVCache) -> Batch:
    """The last prompt that it reads stays in `prefix_cache`, for any that begins alike."""

    def one(prefix_cache: KVCache) -> Batch:
        return PackedBatch(scorer, slots, prefix_cache) if scorer.fast else PlainBatch(scorer, slots)

    if scorer.short_length is None:
        return one(prefix_cache)
    return _ByLength(scorer, slots, one(prefix_cache), one(KVCache()))


def generate(scorer: Scorer, generations: Sequence[Generation], cache_tokens: int) -> Iterator[Generation]:
    """Each as it finishes, with `written` filled in. Those in progress have at most `cache_tokens`."""
    waiting = deque(sorted(generations, key=_longest, reverse=True))
    while waiting:
        length = _longest(waiting[0])
        slots = max(1, min(MAX_BATCH, len(waiting), cache_tokens // length))
        batch = new_batch(scorer, slots, KVCache())
        while True:
            arrivals: list[Generation] = []
            while waiting and len(arrivals) < batch.room:
                # Much shorter prompts wait for a batch of their own, which has room for more of them.
                if 2 * _longest(waiting[0]) < length and slots < MAX_BATCH // 2:
                    break
                # Samples of one prompt come in together, so that it is read once for all of them.
                alike = _leading_copies(waiting, slots)
                room = batch.room - len(arrivals)
                if alike > room and (arrivals or batch.generations):
                    break
                arrivals += [waiting.popleft() for _ in range(min(alike, room))]
            if arrivals:
                batch.admit(arrivals)
            elif batch.generations:
                batch.step()
            else:
                break
            yield from batch.release(lambda generation: generation.is_finished)


def _leading_copies(waiting: Sequence[Generation], most: int) -> int:
    return sum(1 for _ in takewhile(lambda each: each.prefix == waiting[0].prefix, islice(waiting, most)))


def _longest(generation: Generation) -> int:
    return len(generation.prefix) + generation.allowance


class _ByLength:
    """For LongRoPE. A generation that outgrows the short length is read again, as transformers does it."""

    def __init__(self, scorer: Scorer, slots: int, short: Batch, long: Batch) -> None:
        self._scorer, self._slots, self._short, self._long = scorer, slots, short, long

    @property
    def generations(self) -> list[Generation]:
        return self._short.generations + self._long.generations

    @property
    def room(self) -> int:
        return min(self._slots - len(self.generations), self._short.room, self._long.room)

    def read_ahead(self, generation: Generation) -> bool:
        """A piece would be rotated as a short sequence is."""
        return True

    def admit(self, arrivals: Sequence[Generation]) -> None:
        long = [generation for generation in arrivals if self._is_long(generation)]
        short = [generation for generation in arrivals if generation not in long]
        for batch, own in ((self._short, short), (self._long, long)):
            if own:
                batch.admit(own)

    def step(self) -> None:
        outgrown = list(self._short.release(self._is_long))
        for batch in (self._short, self._long):
            if batch.generations:
                batch.step()
        self.admit(outgrown)

    def release(self, leaves: Callable[[Generation], bool]) -> Iterator[Generation]:
        yield from self._short.release(leaves)
        yield from self._long.release(leaves)

    def _is_long(self, generation: Generation) -> bool:
        return self._scorer.is_long(generation.length)

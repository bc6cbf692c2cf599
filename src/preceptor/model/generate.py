"""Writing many answers at once."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Protocol

from preceptor.model.packed_batch import PackedBatch
from preceptor.model.plain_batch import PlainBatch
from preceptor.model.sampling import Job
from preceptor.model.score import Scorer

MAX_BATCH = 64


class Batch(Protocol):
    """The jobs in progress."""

    @property
    def jobs(self) -> list[Job]: ...

    @property
    def room(self) -> int:
        """How many more jobs are worth admitting now."""

    def admit(self, arrivals: Sequence[Job]) -> None:
        """Reads what the jobs have so far, and writes a token of each."""

    def step(self) -> None:
        """Writes one more token of every job."""

    def release(self, leaves: Callable[[Job], bool]) -> Iterator[Job]: ...


def new_batch(scorer: Scorer, slots: int, length: int) -> Batch:
    """`length` is the tokens that each slot has room for at first."""

    def one(length: int) -> Batch:
        return PackedBatch(scorer, slots, length) if scorer.fast else PlainBatch(scorer, slots)

    if scorer.short_length is None:
        return one(length)
    return _ByLength(scorer, slots, one(min(length, scorer.short_length)), one(length))


def generate(
    scorer: Scorer, jobs: Sequence[Job], stop_ids: Collection[int], cache_tokens: int
) -> Iterator[Job]:
    """The jobs as they finish, each with `written` filled in. The cache holds at most `cache_tokens`."""
    waiting = deque(sorted(jobs, key=_longest, reverse=True))
    while waiting:
        length = _longest(waiting[0])
        slots = max(1, min(MAX_BATCH, len(waiting), cache_tokens // length))
        batch = new_batch(scorer, slots, length)
        while True:
            arrivals: list[Job] = []
            while waiting and len(arrivals) < batch.room:
                # Much shorter prompts wait for a batch of their own, which has room for more of them.
                if 2 * _longest(waiting[0]) < length and slots < MAX_BATCH // 2:
                    break
                arrivals.append(waiting.popleft())
            if arrivals:
                batch.admit(arrivals)
            elif batch.jobs:
                batch.step()
            else:
                break
            yield from batch.release(lambda job: job.is_finished(stop_ids))


def _longest(job: Job) -> int:
    return len(job.prefix) + job.allowance


class _ByLength:
    """For LongRoPE. A job that outgrows the short length is read again, as transformers does it."""

    def __init__(self, scorer: Scorer, slots: int, short: Batch, long: Batch) -> None:
        self._scorer, self._slots, self._short, self._long = scorer, slots, short, long

    @property
    def jobs(self) -> list[Job]:
        return self._short.jobs + self._long.jobs

    @property
    def room(self) -> int:
        return min(self._slots - len(self.jobs), self._short.room, self._long.room)

    def admit(self, arrivals: Sequence[Job]) -> None:
        long = [job for job in arrivals if self._is_long(job)]
        short = [job for job in arrivals if job not in long]
        for batch, own in ((self._short, short), (self._long, long)):
            if own:
                batch.admit(own)

    def step(self) -> None:
        outgrown = list(self._short.release(self._is_long))
        for batch in (self._short, self._long):
            if batch.jobs:
                batch.step()
        self.admit(outgrown)

    def release(self, leaves: Callable[[Job], bool]) -> Iterator[Job]:
        yield from self._short.release(leaves)
        yield from self._long.release(leaves)

    def _is_long(self, job: Job) -> bool:
        return self._scorer.is_long(job.length)

"""Two rows at once, each on half of the CPU's threads.

Threads that share one row wait for each other after every operation, and idle while Python runs.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from functools import cache

import torch

from preceptor.model import devices

LANES = 2
# Past this ratio of the busier lane's work to the mean, waiting for it costs more than lanes gain.
UNEVENNESS = 1.12


def available_lanes(device: torch.device) -> int:
    return LANES if devices.is_cpu(device) and torch.get_num_threads() % LANES == 0 else 1


def are_even(loads: Sequence[int]) -> bool:
    return max(loads) * len(loads) <= UNEVENNESS * sum(loads)


def in_lanes[T](lanes: Sequence[Iterator[T]]) -> Iterator[T]:
    """What the iterators yield, as it comes. None of them may yield None."""
    if len(lanes) == 1:
        yield from lanes[0]
        return
    threads = torch.get_num_threads()
    pool = _pool(max(1, threads // len(lanes)))
    running = {pool.submit(next, lane, None): lane for lane in lanes}
    try:
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                lane = running.pop(future)
                if (result := future.result()) is not None:
                    running[pool.submit(next, lane, None)] = lane
                    yield result
    finally:
        wait(running)
        # A lane's setting also became the default for threads that start later.
        torch.set_num_threads(threads)


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    def limit() -> None:
        # Asking first makes torch set this thread up now, and not later with another count.
        torch.get_num_threads()
        torch.set_num_threads(threads)

    return ThreadPoolExecutor(LANES, initializer=limit)

"""datatrove's local executor, with workers that need no socket and cannot outlive the command."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from datatrove.executor import LocalPipelineExecutor

from preceptor.core.children import exit_with_parent
from preceptor.core.errors import PreceptorError


class LocalExecutor(LocalPipelineExecutor):  # type: ignore[misc]
    def run_on(self, pool: Executor | None) -> None:
        try:
            list((pool.map if pool else map)(self._task, self.get_incomplete_ranks()))
        except BrokenProcessPool:
            raise PreceptorError(
                "A worker was ended, perhaps for lack of memory. Repeat the command with fewer --workers. "
                'In a script, put the call under `if __name__ == "__main__":`.'
            ) from None

    def _task(self, rank: int) -> None:
        rows = None
        for step in self.pipeline:
            rows = step(rows, rank, self.world_size)
        deque(rows or (), maxlen=0)
        self.mark_rank_as_completed(rank)


@contextmanager
def worker_pool(workers: int) -> Iterator[Executor | None]:
    """None for one worker, which is this process."""
    if workers == 1:
        yield None
        return
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        yield pool
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_with_parent()

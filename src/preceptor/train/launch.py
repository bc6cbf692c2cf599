"""Starting one training job in this process, in several of its own, or as one of torchrun's."""

import atexit
import os
import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from preceptor.core.children import exit_with_parent
from preceptor.core.errors import PreceptorError, UsageError, machine_fault
from preceptor.core.files import Json
from preceptor.core.progress import log, log_to_console
from preceptor.core.runs import Run, claim, open_run
from preceptor.core.summaries import TrainingSummary
from preceptor.train.settings import LoopSettings

Work = Callable[[Run], None]


def under_torchrun() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1 and "LOCAL_RANK" in os.environ


def launch(work: Work, out: Path, command: str, request: Json, settings: LoopSettings) -> TrainingSummary:
    """Claims `out`, and does the work unless it has finished before."""
    if under_torchrun() and settings.processes > 1:
        raise UsageError("torchrun starts the processes itself, so leave out --processes.")
    if settings.shard and settings.processes == 1 and not under_torchrun():
        raise UsageError("--shard divides a model among processes, so it needs --processes or torchrun.")
    with ExitStack() as held:
        run = on_main(lambda: held.enter_context(claim(out, command, request)))
        if run.finished:
            log.info("%s is already finished.", out)
        elif settings.processes > 1:
            _spawn(work, run, settings.processes)
        else:
            work(run)
    summary = on_main(lambda: open_run(out).summary(TrainingSummary))
    summary.run = str(out)
    return summary


def on_main[T](work: Callable[[], T]) -> T:
    """Under torchrun, done by the first process for all of them."""
    if not under_torchrun():
        return work()
    from torch import distributed

    from preceptor.train.distributed import Processes, join

    if not distributed.is_initialized():
        join()
        atexit.register(distributed.destroy_process_group)
    return Processes.current().on_main(work)


def _spawn(work: Work, run: Run, processes: int) -> None:
    import torch

    multiprocessing: Any = torch.multiprocessing
    failures = multiprocessing.get_context("spawn").SimpleQueue()
    with tempfile.TemporaryDirectory() as meeting:
        arguments = (processes, Path(meeting, "store").as_uri(), work, run, failures)
        workers = multiprocessing.start_processes(_worker, arguments, processes, join=False)
        stopping = False
        while True:
            try:
                if workers.join(grace_period=10):
                    break
            except KeyboardInterrupt:
                # The workers ignore the terminal, so that each is told exactly once to save and stop.
                for worker in workers.processes:
                    if stopping:
                        worker.kill()
                    else:
                        worker.terminate()
                stopping = True
            except (multiprocessing.ProcessExitedException, multiprocessing.ProcessRaisedException) as error:
                if stopping:
                    break
                if not failures.empty():
                    raise failures.get() from None
                raise PreceptorError(f"A training process failed: {str(error).strip()}") from None
    if stopping and not open_run(run.folder).finished:
        raise KeyboardInterrupt


def _worker(rank: int, processes: int, store: str, work: Work, run: Run, failures: Any) -> None:
    import torch

    from preceptor.train.distributed import join

    os.setpgrp()
    exit_with_parent()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    os.environ.update(
        RANK=str(rank), LOCAL_RANK=str(rank), GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback
    )
    os.environ.update(WORLD_SIZE=str(processes), LOCAL_WORLD_SIZE=str(processes))
    threads = max(1, torch.get_num_threads() // processes)
    os.environ["OMP_NUM_THREADS"] = str(threads)
    torch.set_num_threads(threads)
    log_to_console()
    try:
        join(store)
        work(run)
    except Exception as error:
        advice = machine_fault(error)
        if not advice and not isinstance(error, PreceptorError | OSError):
            raise
        failures.put(advice or error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    torch.distributed.destroy_process_group()

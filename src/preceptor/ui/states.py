"""The true state of a run or a job: from its process, its lock and what it left in its folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from preceptor.core.progress import duration
from preceptor.core.runs import Run, is_in_use, state_folder
from preceptor.core.status import read_status
from preceptor.ui.jobs import Job

KILLED = "It was ended without warning: it was killed, ran out of memory, or the machine went down."


@dataclass(frozen=True)
class State:
    name: Literal["queued", "running", "stopping", "stopped", "failed", "finished", "open"]
    detail: str = ""
    # Of the present piece of work.
    done: int = 0
    total: int = 0

    @property
    def is_active(self) -> bool:
        return self.name in ("queued", "running", "stopping")


STOPPED = State("stopped", "Its work so far is kept.")


def state_of(run: Run | None, job: Job | None) -> State:
    """A run may have been started or resumed in a terminal, so its own folder has the last word."""
    if run and not run.finished and is_in_use(run.folder) and not (job and job.is_alive):
        return _running(run.folder)
    if job and (job.is_alive or not (run and run.finished)):
        return _of_job(job)
    assert run
    if run.finished:
        return State("finished")
    status = read_status(run.folder)
    if status.was_stopped:
        return STOPPED
    return State("failed", status.failure or run.record.stopped or KILLED)


def _of_job(job: Job) -> State:
    if job.is_alive:
        if job.was_stopped:
            return State("stopping", "It is saving its work.")
        if not job.has_begun:
            return State("queued", "It starts when the work before it has ended.")
        return _running(job.out if job.out.is_dir() else state_folder(job.out))
    result = job.result()
    if result is not None and "error" not in result:
        return State("finished")
    if job.was_stopped:
        return STOPPED
    return State("failed", result["error"] if result else KILLED)


def _running(folder: Path) -> State:
    status = read_status(folder)
    if not status.total:
        return State("running", "Getting ready. A model that is new here is downloaded first.")
    stage = f"Stage {status.stage}. " if status.stage not in ("", status.label.lower()) else ""
    left = f", about {duration(status.seconds_left)} left" if status.seconds_left else ""
    detail = f"{stage}{status.label}: step {status.done:,} of {status.total:,}{left}."
    return State("running", detail, status.done, status.total)

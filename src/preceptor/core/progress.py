"""Progress with a time estimate, on stderr: a bar on a terminal, occasional lines in a log."""

import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from preceptor.core.status import note_progress

log = logging.getLogger("preceptor")
console = Console(stderr=True, markup=False, highlight=False, emoji=False)
SECONDS_BETWEEN_LINES = 20


def printable(text: str) -> str:
    """Users' text must not be able to send the terminal commands."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def is_first_process() -> bool:
    """Of the processes that train together, only the first speaks."""
    return "LOCAL_RANK" not in os.environ or os.environ.get("RANK", "0") == "0"


class _ToConsole(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warning = record.levelno >= logging.WARNING
        text = printable(f"Warning: {record.getMessage()}" if warning else record.getMessage())
        console.print(text, style="yellow" if warning else None, soft_wrap=True)


def log_to_console() -> None:
    log.handlers, log.propagate = [_ToConsole()], False
    log.setLevel(logging.INFO if is_first_process() else logging.ERROR)


@contextmanager
def quietly() -> Iterator[None]:
    """For work that repeats what the user has been told already."""
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Meter:
    def __init__(self, bar: Progress, label: str, total: int, done: int, settle: int) -> None:
        self._bar, self._label, self._total, self._settle = bar, label, total, settle
        self._done = self._done_before = done
        self._started = self._logged = time.monotonic()
        self._task = bar.add_task(label, total=total, completed=done, status="")
        self._note(None)

    def advance(self, count: int = 1, note: str = "") -> None:
        self._done += count
        now = time.monotonic()
        elapsed = now - self._started
        left = elapsed / (self._done - self._done_before) * (self._total - self._done)
        is_settled = self._done - self._done_before > self._settle
        timing = f"about {duration(left)} left" if is_settled else "under way"
        self._note(left if is_settled else None)
        if self._done == self._total:
            timing = f"took {duration(elapsed)}"
        status = f"{note}, {timing}" if note else timing
        self._bar.update(self._task, completed=self._done, status=status)
        if (
            self._label
            and self._bar.disable
            and (now - self._logged > SECONDS_BETWEEN_LINES or self._done == self._total)
        ):
            log.info("%s: %d/%d, %s", self._label, self._done, self._total, status)
            self._logged = now

    def _note(self, seconds_left: float | None) -> None:
        if self._label and is_first_process():
            note_progress(self._label, self._done, self._total, seconds_left)


@contextmanager
def progress(label: str, total: int, done: int = 0, settle: int = 0) -> Iterator[Meter]:
    """The time left is shown after `settle` items, for work whose first results wait on a whole batch.

    Without a label, nothing is shown.
    """
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=24),
        MofNCompleteColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        console=console,
        refresh_per_second=2,
        redirect_stdout=False,
        disable=not label or not console.is_terminal or done == total or not is_first_process(),
    ) as bar:
        yield Meter(bar, label, total, done, settle)

"""What a run is doing, or why it stopped, kept in its folder for another process to read."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from preceptor.core.errors import PreceptorError, machine_fault
from preceptor.core.files import PARTIAL
from preceptor.core.stored import Stored

STATUS_FILE = ".status"
SECONDS_BETWEEN_NOTES = 1
# The folders that this process is working in: a recipe's, and its stage's.
_folders: list[Path] = []
_noted = 0.0


class Status(Stored):
    stage: str = ""
    label: str = ""
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    # If its command ended early: whether it was asked to, and else the cause.
    was_stopped: bool = False
    failure: str | None = None


@contextmanager
def reporting(folder: Path) -> Iterator[None]:
    _folders.append(folder)
    (folder / STATUS_FILE).unlink(missing_ok=True)
    try:
        yield
    except BaseException as error:
        was_stopped = isinstance(error, KeyboardInterrupt)
        _write(folder, Status(was_stopped=was_stopped, failure=None if was_stopped else _cause(error)))
        raise
    else:
        (folder / STATUS_FILE).unlink(missing_ok=True)
    finally:
        _folders.remove(folder)


def note_progress(label: str, done: int, total: int, seconds_left: float | None) -> None:
    global _noted
    if _folders and (done in (0, total) or time.monotonic() - _noted > SECONDS_BETWEEN_NOTES):
        _noted, folders = time.monotonic(), list(_folders)
        for folder in folders:
            stage = folders[-1].name if folders[-1].parent == folder else ""
            stage = stage.strip(".").partition(".")[0]
            _write(
                folder, Status(stage=stage, label=label, done=done, total=total, seconds_left=seconds_left)
            )


def read_status(folder: Path) -> Status:
    """It is not worth a flush, so a crash can leave half of one."""
    with suppress(OSError, ValueError):
        return Status.parse(json.loads((folder / STATUS_FILE).read_bytes()))
    return Status()


def _cause(error: BaseException) -> str:
    """A library's message could quote a record."""
    known = error if isinstance(error, PreceptorError) else machine_fault(error)
    return str(known) if known else f"It met an unexpected error ({type(error).__name__})."


def _write(folder: Path, status: Status) -> None:
    # A full disk must not hide the error that it caused.
    with suppress(OSError):
        scratch = folder / f"{STATUS_FILE}{PARTIAL}"
        scratch.write_text(status.model_dump_json(), encoding="utf-8")
        scratch.replace(folder / STATUS_FILE)

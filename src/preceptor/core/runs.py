"""Output folders: what was asked for, whether it finished, and who may write there."""

import glob
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from preceptor import __version__
from preceptor.core.errors import UsageError
from preceptor.core.files import PARTIAL, Json, read_json, write_json, write_new
from preceptor.core.run_record import RunRecord
from preceptor.core.status import STATUS_FILE, reporting
from preceptor.core.stored import Stored
from preceptor.core.summaries import Written

FORMAT = 2
RUN_FILE = "run.json"
METRICS_FILE = "metrics.jsonl"
ITEMS_FILE = "items.jsonl"
LOCK_FILE = ".lock"
WORK_FOLDER = "unfinished"
# `is_in_use` holds the lock for a moment.
SECONDS_FOR_LOCK = 0.2
LIBRARIES = ("torch", "transformers", "peft", "accelerate", "bitsandbytes")


@dataclass
class Run:
    """A folder and its `run.json`."""

    folder: Path
    record: RunRecord

    @property
    def finished(self) -> bool:
        return self.record.finished is not None

    @property
    def work(self) -> Path:
        """Holds checkpoints and partial results until the run finishes."""
        return self.folder / WORK_FOLDER

    def summary[SummaryT: Stored](self, kind: type[SummaryT]) -> SummaryT:
        try:
            return kind.parse(self.record.summary or {})
        except ValidationError:
            raise UsageError(f"{self.folder / RUN_FILE} is damaged. Restore it from a copy.") from None

    def save(self) -> None:
        write_json(self.folder / RUN_FILE, self.record.to_json())

    def finish(self, summary: Stored) -> None:
        self.record.stopped = None
        self.record.model_fields_set.discard("stopped")
        self.record.summary, self.record.finished = summary.to_json(), _now()
        self.save()
        shutil.rmtree(self.work, ignore_errors=True)


def is_run(folder: Path) -> bool:
    return (folder / RUN_FILE).is_file()


def open_run(folder: Path) -> Run:
    stored = read_json(folder / RUN_FILE) if is_run(folder) else None
    if isinstance(stored, dict) and isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
        raise UsageError(f"{folder} was written by a newer Preceptor (format {stored['format']}). Upgrade.")
    try:
        return Run(folder, RunRecord.model_validate(stored))
    except ValidationError:
        raise UsageError(f"{folder} is not a Preceptor run. Name a folder that was given as --out.") from None


def find_runs(root: Path, deepest: int) -> Iterator[Run]:
    for folder, inner, _ in os.walk(root):
        deeper = (name for name in inner if not name.startswith(".") and name != WORK_FOLDER)
        inner[:] = sorted(deeper) if len(Path(folder).relative_to(root).parts) < deepest else []
        with suppress(UsageError, OSError):
            if is_run(Path(folder)):
                yield open_run(Path(folder))


@contextmanager
def claim(folder: Path, command: str, request: Json, shown_as: Path | None = None) -> Iterator[Run]:
    """Start a run in `folder`, or reopen the one that the same request left there.

    `request` holds everything that decides the result: settings, and digests of the data and the model.
    """
    request = json.loads(json.dumps(request))
    name = shown_as or folder
    if is_run(folder):
        # Another program's run.json is refused before anything in its folder is touched.
        open_run(folder)
    elif folder.exists() and (not folder.is_dir() or _contents(folder)):
        raise UsageError(f"{name} already exists and is not a Preceptor run. Choose another --out.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    with locked(folder, name):
        run = open_run(folder) if is_run(folder) else None
        # A run that failed before it did any work should not stand in the way of the corrected command.
        if run is None or not (run.finished or _contents(folder) - {RUN_FILE}):
            libraries = {"preceptor": __version__, **{library: version(library) for library in LIBRARIES}}
            record = RunRecord(
                format=FORMAT,
                command=command,
                started=_now(),
                finished=None,
                request=request,
                libraries=libraries,
            )
            run = Run(folder, record)
            run.save()
        before = {"command": run.record.command, **run.record.request}
        if changes := list(_differences(before, {"command": command, **request})):
            raise UsageError(
                f"{name} holds other work: {'; '.join(changes[:6])}. "
                "Repeat the original command to resume it, choose another --out, or remove it."
            )
        # A killed command leaves these behind, and they may hold users' text.
        for scratch in list(folder.rglob(f".*{PARTIAL}")):
            if scratch.is_file():
                scratch.unlink()
        if run.finished:
            shutil.rmtree(run.work, ignore_errors=True)
        else:
            # What an earlier release began is finished in today's format.
            run.record.format = FORMAT
        with reporting(folder):
            yield run


@contextmanager
def locked(folder: Path, shown_as: Path) -> Iterator[None]:
    """The system lifts the lock when its process ends, however that happens."""
    try:
        lock = FileLock(folder / LOCK_FILE).acquire(timeout=SECONDS_FOR_LOCK)
    # An export removes its folder of work when it ends, even while another waits there.
    except Timeout, FileNotFoundError:
        raise UsageError(
            f"Another command is writing to {shown_as}. Wait, or choose another --out."
        ) from None
    with lock:
        yield


def is_in_use(folder: Path) -> bool:
    """Whether a command is writing there now."""
    try:
        with FileLock(folder / LOCK_FILE).acquire(blocking=False):
            return False
    except Timeout:
        return True
    except OSError:
        return False


@contextmanager
def claim_or_scratch(out: Path | None, command: str, request: Json) -> Iterator[Run]:
    with tempfile.TemporaryDirectory() as scratch, claim(out or Path(scratch), command, request) as run:
        yield run


def state_folder(file: Path) -> Path:
    return file.with_name(f".{file.name}.run")


def produce_file(
    out: Path, command: str, request: Json, produce: Callable[[Run], tuple[str | bytes, Written]]
) -> Written:
    """Write the content from `produce` to `out`, and return its summary. A hidden folder allows resuming."""
    state = state_folder(out)
    if out.exists() and not is_run(state):
        raise UsageError(f"{out} already exists. Choose another --out, or remove it.")
    if not out.exists() and is_run(state) and open_run(state).finished:
        (state / RUN_FILE).unlink()
    with claim(state, command, request, shown_as=out) as run:
        if not run.finished:
            for scratch in out.parent.glob(f".{glob.escape(out.name)}.*{PARTIAL}"):
                scratch.unlink()
            content, summary = produce(run)
            write_new(out, content)
            run.finish(summary)
        return run.summary(Written)


def _contents(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir() if path.suffix != PARTIAL} - {LOCK_FILE, STATUS_FILE}


def _differences(before: Json, after: Json, path: str = "") -> Iterator[str]:
    for key in {**before, **after}:
        old, new = before.get(key), after.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _differences(old, new, "" if key == "settings" else f"{path}{key} ")
        elif old != new and (key == "sha256" or isinstance(old or new, dict)):
            yield f"{path}{'content' if key == 'sha256' else key} differs"
        elif old != new:
            yield f"{path}{key} was {old!r}, now {new!r}"


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")

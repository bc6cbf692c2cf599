"""Output folders: what was asked for, whether it finished, and who may write there."""

import glob
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from preceptor.errors import UsageError
from preceptor.files import PARTIAL, Journal, Json, as_jsonl, read_json, write_json, write_new

FORMAT = 2
RUN_FILE = "run.json"
METRICS_FILE = "metrics.jsonl"
ITEMS_FILE = "items.jsonl"
LOCK_FILE = ".lock"
WORK_FOLDER = "unfinished"
LIBRARIES = ("preceptor", "torch", "transformers", "peft", "accelerate", "bitsandbytes")


@dataclass
class Run:
    """A folder and its `run.json`."""

    folder: Path
    record: Json

    @property
    def finished(self) -> bool:
        return bool(self.record["finished"])

    @property
    def summary(self) -> Json:
        return dict(self.record["summary"])

    @property
    def work(self) -> Path:
        """Holds checkpoints and partial results until the run finishes."""
        return self.folder / WORK_FOLDER

    def update(self, **fields: object) -> None:
        self.record.update(fields)
        write_json(self.folder / RUN_FILE, self.record)

    def finish(self, summary: Json) -> None:
        self.record.pop("stopped", None)
        self.update(summary=summary, finished=_now())
        shutil.rmtree(self.work, ignore_errors=True)


def is_run(folder: Path) -> bool:
    return (folder / RUN_FILE).is_file()


def open_run(folder: Path) -> Run:
    record = read_json(folder / RUN_FILE) if is_run(folder) else None
    if not isinstance(record, dict) or not isinstance(record.get("format"), int) or "request" not in record:
        raise UsageError(f"{folder} is not a Preceptor run. Name a folder that was given as --out.")
    if record["format"] > FORMAT:
        raise UsageError(f"{folder} was written by a newer Preceptor (format {record['format']}). Upgrade.")
    return Run(folder, record)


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
            run = Run(folder, {"format": FORMAT, "command": command, "started": _now(), "finished": None})
            run.update(request=request, libraries={library: version(library) for library in LIBRARIES})
        before = {"command": run.record["command"], **run.record["request"]}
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
        yield run


@contextmanager
def locked(folder: Path, shown_as: Path) -> Iterator[None]:
    """The system lifts the lock when its process ends, however that happens."""
    try:
        lock = FileLock(folder / LOCK_FILE).acquire(blocking=False)
    except Timeout:
        raise UsageError(
            f"Another command is writing to {shown_as}. Wait, or choose another --out."
        ) from None
    with lock:
        yield


@contextmanager
def claim_or_scratch(out: Path | None, command: str, request: Json) -> Iterator[Run]:
    with tempfile.TemporaryDirectory() as scratch, claim(out or Path(scratch), command, request) as run:
        yield run


def produce_file(
    out: Path, command: str, request: Json, produce: Callable[[Journal], tuple[list[Json], Json]]
) -> Json:
    """Write the rows of `produce` to `out`, and return its summary. A hidden folder allows resuming."""
    state = out.with_name(f".{out.name}.run")
    if out.exists() and not is_run(state):
        raise UsageError(f"{out} already exists. Choose another --out, or remove it.")
    if not out.exists() and is_run(state) and open_run(state).finished:
        (state / RUN_FILE).unlink()
    with claim(state, command, request, shown_as=out) as run:
        if not run.finished:
            for scratch in out.parent.glob(f".{glob.escape(out.name)}.*{PARTIAL}"):
                scratch.unlink()
            rows, summary = produce(Journal(run.work / "replies.jsonl"))
            write_new(out, as_jsonl(rows))
            run.finish(summary)
        return run.summary


def _contents(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir() if path.name != LOCK_FILE and path.suffix != PARTIAL}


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

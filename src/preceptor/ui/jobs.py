"""Commands that the pages start. Each is a process of its own, which outlives the page and the server."""

import json
import secrets
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from preceptor.core.files import Json, read_json, write_json
from preceptor.core.stored import Stored

JOB_FILE, RESULT_FILE, LOG_FILE, BEGUN_FILE, STOP_FILE = "job.json", "result.json", "log.txt", "begun", "stop"


class JobRecord(Stored):
    title: str
    arguments: list[str]
    # Where the command runs, and what it writes.
    directory: str
    out: str
    queued: float = 0
    pid: int | None = None
    # A process id is used again, and its age tells the two apart.
    born: float | None = None


@dataclass(frozen=True)
class Job:
    folder: Path
    record: JobRecord

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def command(self) -> str:
        return command_line(self.record.arguments)

    @property
    def out(self) -> Path:
        return Path(self.record.directory, self.record.out)

    @property
    def is_alive(self) -> bool:
        return self._process() is not None

    @property
    def has_begun(self) -> bool:
        return (self.folder / BEGUN_FILE).exists()

    @property
    def was_stopped(self) -> bool:
        return (self.folder / STOP_FILE).exists()

    def result(self) -> Json | None:
        """What the command printed with --json. A killed one printed nothing."""
        with suppress(OSError, ValueError):
            return dict(json.loads((self.folder / RESULT_FILE).read_bytes()))
        return None

    def stop(self) -> None:
        """Training first saves a checkpoint."""
        if not self.was_stopped and (process := self._process()):
            (self.folder / STOP_FILE).touch()
            with suppress(psutil.NoSuchProcess):
                process.terminate()

    def _process(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            process = psutil.Process(self.record.pid) if self.record.pid else None
            if process and process.status() != psutil.STATUS_ZOMBIE and _birth(process) == self.record.born:
                return process
        return None


class Jobs:
    def __init__(self, folder: Path) -> None:
        self._folder, self._starting = folder, threading.Lock()

    def all(self) -> list[Job]:
        """In the order of the queue."""
        found = [
            Job(file.parent, JobRecord.parse(read_json(file))) for file in self._folder.glob(f"*/{JOB_FILE}")
        ]
        return sorted(found, key=lambda job: job.record.queued)

    def get(self, name: str) -> Job | None:
        return next((job for job in self.all() if job.id == name), None)

    def writing(self, path: Path) -> Job | None:
        """The latest job that has this as its output."""
        return next((job for job in reversed(self.all()) if job.out.resolve() == path.resolve()), None)

    def start(self, title: str, arguments: Sequence[object], out: Path) -> Job:
        """A double click starts one."""
        record = JobRecord(
            title=title, arguments=list(map(str, arguments)), directory=str(Path.cwd()), out=str(out)
        )
        with self._starting:
            earlier = self.writing(out)
            if earlier and earlier.is_alive:
                return earlier
            folder = self._folder / secrets.token_hex(6)
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir()
            return _launch(folder, record)

    def resume(self, name: str) -> None:
        """Any command resumes by being repeated."""
        with self._starting:
            if (job := self.get(name)) and not job.is_alive:
                _launch(job.folder, job.record)


def command_line(arguments: Sequence[object]) -> str:
    return shlex.join(["preceptor", *map(str, arguments)])


def _launch(folder: Path, record: JobRecord) -> Job:
    for name in (BEGUN_FILE, STOP_FILE):
        (folder / name).unlink(missing_ok=True)
    command = [sys.executable, "-P", "-m", "preceptor.ui.queue", str(folder.resolve())]
    with (folder / RESULT_FILE).open("wb") as result, (folder / LOG_FILE).open("ab") as log:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=result,
            stderr=log,
            cwd=record.directory,
            start_new_session=True,
        )
    born = _birth(psutil.Process(process.pid))
    record = record.model_copy(update={"queued": time.time(), "pid": process.pid, "born": born})
    write_json(folder / JOB_FILE, record.to_json())
    # The process waits for its input to end, so it finds its record written.
    threading.Thread(target=process.communicate, daemon=True).start()
    return Job(folder, record)


def _birth(process: psutil.Process) -> float:
    """Counted from the machine's start, since its clock may be set meanwhile."""
    return float(round(process.create_time() - psutil.boot_time(), 1))

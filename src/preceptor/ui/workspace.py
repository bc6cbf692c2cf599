"""The folder that `ui` works in. A page can name only what is listed here, and so no other path."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from fastapi import HTTPException

from preceptor.core.errors import UsageError
from preceptor.core.runs import Run, find_runs, is_run, open_run
from preceptor.data.read.formats import COLUMNAR, DELIMITED, WORKBOOKS
from preceptor.report.contents import Contents
from preceptor.study.store import COMMAND, Study
from preceptor.ui.jobs import Jobs

DEEPEST = 4
UPLOADED, ANSWERS = "uploads", "answers"
SHEET_TYPES = (*WORKBOOKS, *DELIMITED, *COLUMNAR, ".jsonl")
_NAME = re.compile(r"\w[\w -]{0,59}(?<! )")


class Workspace:
    def __init__(self, root: Path, named_models: Sequence[str] = ()) -> None:
        self.root, self.named_models, self.jobs = root, named_models, Jobs(root / ".jobs")

    def runs(self) -> dict[str, Run]:
        """By their place in the folder."""
        runs = {}
        for run in find_runs(self.root, DEEPEST):
            # One whose summary is damaged must not take the whole list down.
            with suppress(UsageError):
                runs[self.name_of(run.folder)] = Contents.of(run).run
        return runs

    def run(self, name: str) -> Run:
        return run_named(self.runs(), name)

    def name_of(self, path: Path) -> str:
        place = path.relative_to(self.root)
        return place.as_posix() if place.parts else self.root.resolve().name

    def models(self) -> dict[str, Run]:
        """The finished runs that hold a model, the oldest first. A recipe comes after its stages."""
        found = {n: run for n, run in self.runs().items() if run.finished and holds_model(run)}
        order = sorted(found, key=lambda n: (found[n].record.finished, bool(found[n].record.final_stage)))
        return {name: found[name] for name in order}

    def model(self, name: str) -> Run:
        if (run := self.models().get(name)) is None:
            raise HTTPException(404, "There is no such finished model in this folder.")
        return run

    def studies(self) -> list[Study]:
        found = []
        for run in find_runs(self.root, DEEPEST):
            with suppress(UsageError):
                found += [Study(run.folder)] if run.record.command == COMMAND else []
        return found

    def study(self, name: str) -> Study:
        return Study(self.run(name).folder)

    def sheets(self) -> dict[str, Path]:
        """The newest first."""
        found = sorted(self._files(), key=lambda path: path.stat().st_mtime, reverse=True)
        return {self.name_of(path): path for path in found}

    def sheet(self, name: str) -> Path:
        if (path := self.sheets().get(name)) is None:
            raise HTTPException(404, "There is no such sheet in this folder.")
        return path

    def new_folder(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise UsageError("A name has up to 60 letters, digits, spaces and hyphens.")
        if name.lower() in (UPLOADED, ANSWERS) or self._is_taken(self.root / name):
            raise UsageError(f"The name '{name}' is taken. Choose another.")
        return self.root / name

    def unused(self, stem: str, suffix: str = "", inside: str = "") -> Path:
        """A place that nothing has, and that no waiting job will write to."""
        stem = re.sub(r"[^\w -]+", "-", stem).strip(" -")[:50].strip() or "unnamed"
        names = (f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in range(1, 10**6))
        return next(path for name in names if not self._is_taken(path := self.root / inside / name))

    def contains(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.root.resolve())

    def _is_taken(self, path: Path) -> bool:
        job = self.jobs.writing(path)
        return os.path.lexists(path) or bool(job and job.is_alive)

    def _files(self) -> Iterator[Path]:
        """Those in the folder and one level down, outside any run."""
        inner = (each for each in self.root.glob("[!.]*/") if not is_run(each))
        for folder in (self.root, *inner):
            for path in folder.glob("[!.~]*"):
                if path.suffix.lower() in SHEET_TYPES and path.is_file() and self.contains(path):
                    yield path


def run_named(runs: Mapping[str, Run], name: str) -> Run:
    if name not in runs:
        raise HTTPException(404, "There is no such run in this folder.")
    return runs[name]


def final_run(run: Run) -> Run:
    """A recipe's final stage, or else the run itself."""
    final = run.record.final_stage
    return open_run(run.folder / final) if final and is_run(run.folder / final) else run


def holds_model(run: Run) -> bool:
    return bool(run.record.base or run.record.final_stage)

"""Where a run's training records came from. A run holds none of their text, so an audit reads them there.

A file may be named after its patient. So below the folder that the data shares with the run, each name is
kept as one byte of its hash. That picks it out from a folder's listing, and says nothing without one.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from preceptor.core.files import Json, digest, file_digest
from preceptor.data.settings import OF_THE_TASK, DataSettings
from preceptor.data.sources import is_in_catalog, without_split
from preceptor.data.split_names import split_called


@dataclass(frozen=True)
class Origin:
    # An absolute path, or else a catalog or hub name.
    location: str
    # ":SPLIT", if one was given.
    part: str = ""
    reading: Json = field(default_factory=dict)
    documents: bool = False
    # The steps from `location` to the data, each as the mark of its name.
    marks: tuple[str, ...] = ()
    # Of the files, as they were when the model trained on them.
    sha256: str | None = None

    @classmethod
    def of(
        cls, data: str | Path, reading: DataSettings, sha256: str | None = None, documents: bool = False
    ) -> Origin:
        columns = reading.model_dump(
            include=set(DataSettings.model_fields) - {"limit", *OF_THE_TASK}, exclude_none=True
        )
        name, split = without_split(str(data))
        path = Path(name).expanduser()
        if is_in_catalog(name) or not path.exists():
            return cls(str(data), "", columns, documents, sha256=sha256)
        return cls(str(path.resolve()), f":{split}" if split else "", columns, documents, sha256=sha256)

    @classmethod
    def stored(cls, entry: Json, run_folder: Path) -> Origin:
        """Data that moved together with its run is found there."""
        fields = {key: value for key, value in entry.items() if key != "relative"}
        origin = cls(**{**fields, "marks": tuple(entry.get("marks", ()))})
        if "relative" not in entry:
            return origin
        beside = replace(origin, location=str((run_folder.resolve() / entry["relative"]).resolve()))
        return beside if beside.candidates() and not origin.is_nearer_than(beside) else origin

    def is_nearer_than(self, other: Origin) -> bool:
        """Whether only this one leads to a file that is unchanged."""
        return self.location != other.location and self._finds_unchanged() and not other._finds_unchanged()

    def candidates(self) -> list[str]:
        """The DATA arguments that this may stand for: seldom more than one, and none if the data is gone."""
        if not Path(self.location).is_absolute():
            return [self.location] if self.location else []
        return [f"{path}{self.part}" for path in self._paths()]

    def to_json(self, run_folder: Path) -> Json:
        if not Path(self.location).is_absolute():
            return vars(self)
        shared = Path(os.path.commonpath([self.location, run_folder.resolve()]))
        marks = (*map(_mark, Path(self.location).relative_to(shared).parts), *self.marks)
        # Any other part is a curated source, whose label is a file's name too.
        part = self.part if self.part == ":all" or split_called(self.part) else ""
        relative = os.path.relpath(shared, run_folder.resolve())
        return {**vars(self), "location": str(shared), "marks": marks, "part": part, "relative": relative}

    def _paths(self) -> list[Path]:
        paths = [Path(self.location)]
        for mark in self.marks:
            folders = (path for path in paths if os.access(path, os.R_OK | os.X_OK) and path.is_dir())
            paths = [
                each for folder in folders for each in sorted(folder.iterdir()) if _mark(each.name) == mark
            ]
        return [path for path in paths if path.exists()]

    def _finds_unchanged(self) -> bool:
        return any(path.is_file() and files_digest([path]) == self.sha256 for path in self._paths())


# Stands for data whose place is not known, such as that behind an export.
EARLIER_DATA = Origin("")


def files_digest(paths: Iterable[Path]) -> str:
    return digest([file_digest(path) for path in paths])


def _mark(name: str) -> str:
    return digest(name)[:2]

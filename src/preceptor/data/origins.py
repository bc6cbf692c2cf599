"""Where a run's training records came from. A run holds none of their text, so an audit reads them there."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from preceptor.data.catalog import CATALOG
from preceptor.data.settings import DataSettings
from preceptor.files import Json


@dataclass(frozen=True)
class Origin:
    # An absolute path, or else a catalog or hub name.
    location: str
    # ":SPLIT" or ":SOURCE", if one was given after a path.
    part: str = ""
    reading: Json = field(default_factory=dict)
    documents: bool = False

    @classmethod
    def of(cls, data: str | Path, reading: DataSettings, documents: bool = False) -> "Origin":
        columns = reading.model_dump(include=set(DataSettings.model_fields) - {"limit"}, exclude_none=True)
        name = str(data)
        for location in (name, name.rpartition(":")[0]):
            if (
                location
                and location.lower() not in CATALOG
                and (path := Path(location).expanduser()).exists()
            ):
                return cls(str(path.resolve()), name[len(location) :], columns, documents)
        return cls(name, "", columns, documents)

    @classmethod
    def stored(cls, entry: Json, run_folder: Path) -> "Origin":
        """Data that moved together with its run is found there."""
        origin = cls(**{key: value for key, value in entry.items() if key != "relative"})
        if "relative" in entry and (beside := (run_folder.resolve() / entry["relative"]).resolve()).exists():
            return replace(origin, location=str(beside))
        return origin

    @property
    def data(self) -> str:
        return self.location + self.part

    @property
    def is_gone(self) -> bool:
        return Path(self.location).is_absolute() and not Path(self.location).exists()

    def to_json(self, run_folder: Path) -> Json:
        if not Path(self.location).is_absolute():
            return vars(self)
        return {**vars(self), "relative": os.path.relpath(self.location, run_folder.resolve())}

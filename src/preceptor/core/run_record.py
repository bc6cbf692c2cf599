"""`run.json`."""

from pathlib import Path

from pydantic import ConfigDict

from preceptor.core.files import Json
from preceptor.core.stored import Stored
from preceptor.core.task_spec import TaskSpec


class BaseRecord(Stored):
    """A hub id with its commit, or a folder, relative to the run, with the digest of its files."""

    model: str | None = None
    revision: str | None = None
    path: str | None = None
    sha256: str | None = None

    def folder(self, run: Path) -> Path:
        return (run.resolve() / (self.path or "")).resolve()


class DataRecord(Stored):
    name: str
    split: str | None = None
    train: int
    validation: int


class Ancestor(Stored):
    command: str
    # Everything that decides the result: settings, and digests of the data and the model.
    request: Json
    finished: str | None
    parent: Ancestor | None = None
    data: DataRecord | None = None

    @property
    def settings(self) -> Json:
        return dict(self.request.get("settings", {}))

    def line(self) -> list[Ancestor]:
        """From the first run to this one."""
        return [*(self.parent.line() if self.parent else ()), self]


class RunRecord(Ancestor):
    # How the model was loaded stands beside these fields.
    model_config = ConfigDict(extra="allow")

    format: int
    started: str
    libraries: dict[str, str] = {}
    # Its type follows from the command.
    summary: Json | None = None
    # Why it could not go on.
    stopped: str | None = None
    # The number format of each model that it has asked, by the start of its digest.
    dtypes: dict[str, str] = {}
    # Of a recipe.
    description: str = ""
    final_stage: str | None = None
    # Of a trained model.
    base: BaseRecord | None = None
    trained_from: str | None = None
    task: TaskSpec | None = None
    origins: list[Json] = []
    hardware: str | None = None
    dtype: str | None = None
    quantize: bool = False
    system: str | None = None
    thinking: bool = False
    processes: int = 1
    weights_per_process: float = 1

    def to_json(self) -> Json:
        return self.model_dump(exclude_unset=True)

    def as_ancestor(self) -> Ancestor:
        return Ancestor(
            command=self.command,
            request=self.request,
            finished=self.finished,
            parent=self.parent,
            data=self.data,
        )

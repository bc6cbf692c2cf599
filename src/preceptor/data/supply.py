"""How a stage asks for its data, whether a command names it or a recipe deals it out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from preceptor.core.errors import UsageError
from preceptor.core.task_spec import TaskSpec
from preceptor.data.corpus import Source, find_sources
from preceptor.data.load import combine, load_data
from preceptor.data.records import Dataset, Text
from preceptor.data.settings import OF_THE_TASK, DataSettings, Purpose

NOT_FOR_DOCUMENTS = ("system", "prompt", "answer", "context", "kind", "keys", *OF_THE_TASK)


class Supply(Protocol):
    def dataset(self) -> Dataset:
        """All of it, in memory."""

    def documents(self, names: Sequence[str] | None = None) -> list[Source]:
        """All of it as a stream, or else the other data that a setting `names`."""


@dataclass(frozen=True)
class NamedData:
    """The data that a command was given."""

    given: Sequence[str | Path | Dataset]
    reading: DataSettings
    purpose: Purpose
    seed: int
    # The command's own folder, whose files are no data.
    out: Path | None = None
    # The task of the model that the data is for.
    trained: TaskSpec | None = None
    keeps_bad: bool = False

    def datasets(self) -> list[Dataset]:
        if not self.given:
            raise UsageError(
                "Name the data: a file, a folder or a catalog name. `preceptor data` lists the catalog."
            )
        return [
            each
            if isinstance(each, Dataset)
            else load_data(
                each,
                self.reading,
                self.purpose,
                seed=self.seed,
                trained=self.trained,
                keeps_bad=self.keeps_bad,
            )
            for each in self.given
        ]

    def dataset(self) -> Dataset:
        return combine(self.datasets())

    def documents(self, names: Sequence[str] | None = None) -> list[Source]:
        if unused := self.reading.changed(NOT_FOR_DOCUMENTS):
            raise UsageError(f"--{unused[0]} has no effect on documents. Name their column with --text.")
        places = [each for each in self.given if not isinstance(each, Dataset)]
        if len(places) < len(self.given):
            raise UsageError("Documents are read as a stream, so give their path in place of a Dataset.")
        return find_sources(names or places, self.reading, self.out, self.seed, Text.kind)

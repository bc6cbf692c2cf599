"""What a task is: it puts a data set to a model, and knows the form of the answers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from preceptor.core.errors import UsageError
from preceptor.core.files import Journal
from preceptor.core.results import Detail, Protocol
from preceptor.data.records import Dataset, Record
from preceptor.evaluate.items import Item
from preceptor.evaluate.settings import EvalSettings
from preceptor.model.answer import AnyModel

ItemT = TypeVar("ItemT", bound=Item)


@dataclass(frozen=True)
class Baseline(Generic[ItemT]):
    """What a rule with no knowledge answers, and the metrics on which that is worth showing."""

    name: str
    items: Sequence[ItemT]
    # Their names, or patterns such as rouge*.
    metrics: Sequence[str]


class Task(ABC, Generic[ItemT]):
    # As --task and a metric name it.
    name: ClassVar[str]
    # The kind of record that it takes.
    kind: ClassVar[str]
    item_type: type[ItemT]
    # How to read its figures, for the report.
    explanation: ClassVar[str] = ""
    # The settings of `eval` that only some tasks follow, and this one does.
    options: ClassVar[tuple[str, ...]] = ()
    needs_weights: ClassVar[bool] = False

    def __init__(self, dataset: Dataset, settings: EvalSettings) -> None:
        """Anything that can be refused is refused here, before a model loads."""
        self.dataset, self.settings = dataset, settings

    @classmethod
    def suits(cls, dataset: Dataset) -> bool:
        """Whether it is the task for such data when the user names none."""
        return dataset.kind == cls.kind

    @classmethod
    def examined(cls, dataset: Dataset) -> Dataset:
        """The records that each become an item."""
        return dataset

    def identity(self) -> str | None:
        """A digest of whatever decides its result besides the data, the model and the settings."""
        return None

    @abstractmethod
    def run(self, model: AnyModel, journal: Journal, label: str) -> tuple[Protocol, list[ItemT]]:
        """An item for each record. The journal allows resuming."""

    @classmethod
    def read(cls, record: Record, reply: str) -> ItemT:
        """The item for a reply that was written elsewhere."""
        raise UsageError(f"The {cls.name} task has no written answers to score.")

    @classmethod
    def baselines(cls, items: Sequence[ItemT]) -> list[Baseline[ItemT]]:
        return []

    @classmethod
    def counts(cls, items: Sequence[ItemT]) -> dict[str, int]:
        """Items that deserve a second look, under the reason."""
        return {}

    @classmethod
    def add_breakdowns(cls, detail: Detail, items: Sequence[ItemT]) -> None:
        """Such as a confusion matrix."""
        return

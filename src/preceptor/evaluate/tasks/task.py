"""What a task is: it puts a data set to a model, and knows the form of the answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from preceptor.core.errors import UsageError
from preceptor.core.files import Journal
from preceptor.core.replies import Decoding, Reply, collect
from preceptor.core.results import Detail, Protocol
from preceptor.core.task_spec import TaskSpec
from preceptor.data.records import Chat, Dataset, Record, system_of
from preceptor.data.rows import plain
from preceptor.evaluate.checkers import Checkers
from preceptor.evaluate.items import Item
from preceptor.evaluate.settings import EvalSettings
from preceptor.model.answer import AnyModel, prompts_for
from preceptor.model.remote import RemoteModel


@dataclass(frozen=True)
class Baseline[ItemT: Item]:
    """What a rule with no knowledge answers, and the metrics on which that is worth showing."""

    name: str
    items: Sequence[ItemT]
    # Their names, or patterns such as rouge*.
    metrics: Sequence[str]
    # Whether a user might take it in place of the model, so that the two are compared.
    is_rival: bool = False


def references(dataset: Dataset) -> list[str]:
    records = dataset.unsampled or dataset.records
    return [each.reference for each in records if isinstance(each, Chat) and each.reference]


class Task[ItemT: Item](ABC):
    # As --task and a metric name it.
    name: ClassVar[str]
    # The kind of record that it takes.
    kind: ClassVar[str]
    item_type: type[ItemT]
    # How to read its figures, for the report.
    explanation: ClassVar[str] = ""
    # The settings of `eval` that only some tasks follow, and this one does.
    options: ClassVar[tuple[str, ...]] = ()
    # What a model is chosen by and rewarded for: the first of these that can be measured. Higher is better.
    main_metrics: ClassVar[tuple[str, ...]] = ()
    metric_without_references: ClassVar[str | None] = None
    needs_weights: ClassVar[bool] = False
    # Whether other harnesses must pick the same on every item. bf16 would round a close call either way.
    prefers_fp32: ClassVar[bool] = False
    # Whether answers are written token by token. That is slow, so training measures only so many rows.
    writes: ClassVar[bool] = True
    validation_items: ClassVar[int] = 16

    def __init__(self, dataset: Dataset, settings: EvalSettings) -> None:
        """Anything that can be refused is refused here, before a model loads."""
        self.dataset, self.settings, self.spec = dataset, settings, dataset.task

    @classmethod
    def suits(cls, dataset: Dataset) -> bool:
        """Whether it is the task for such data when the user names none."""
        return dataset.kind == cls.kind

    @classmethod
    def fits(cls, dataset: Dataset, trained: TaskSpec) -> bool:
        """Whether the data is of the task that a model was trained for."""
        own, theirs = (spec.inputs and plain(spec.inputs.answer or "") for spec in (dataset.task, trained))
        return not references(dataset) or (bool(own) and own == theirs)

    @classmethod
    def settled(cls, dataset: Dataset, trained: TaskSpec | None, learning: bool) -> Dataset:
        """With the form of its answers filled in: a `trained` model's, unless that is `learning` more."""
        return dataset

    @classmethod
    def stratum(cls, record: Record) -> str:
        """Each split gets its share of the records that have the same one."""
        return ""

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

    def check(
        self, items: Sequence[ItemT], checkers: Checkers, label: str
    ) -> tuple[Protocol, Sequence[ItemT]]:
        """With what only another model can read in them."""
        return {}, items

    def spec_for(self, model: AnyModel) -> TaskSpec:
        """A model keeps to its own labels or schema, and has a calibration only of its own."""
        own = None if isinstance(model, RemoteModel) else model.source.task
        if own and own.name == self.name and not self.spec.schema_is_given and self.fits(self.dataset, own):
            return own.model_copy(update={"accuracy": self.spec.accuracy})
        return self.spec.model_copy(update={"calibration": None})

    def ask(self, model: AnyModel, journal: Journal, label: str) -> tuple[Protocol, list[Reply]]:
        """Put each conversation to a model, in the form of the task."""
        chats, spec = self.dataset.of(Chat, self.name), self.spec_for(model)
        decoding = Decoding.of(self.settings, [chat.reference for chat in chats], spec)
        prompts = prompts_for(model, self.dataset, spec)
        protocol: Protocol = {"method": "likelihood"}
        if isinstance(model, RemoteModel) or self.writes:
            protocol = {"method": "generate", **decoding.describe()}
        if self.settings.reasoning:
            decoding, protocol["reasoning"] = replace(decoding, thinking=True), True
        systems = {system_of(prompt) for prompt in prompts}
        if systems != {None}:
            protocol["system"] = systems.pop() if len(systems) == 1 else "each record's own"
        return protocol, collect(model, prompts, decoding, journal, label)

    def doubts(self, chat: Chat, reply: Reply) -> list[str]:
        """What a person should check in an answer that has no reference."""
        return []

    def calibrated(self, items: Sequence[ItemT]) -> TaskSpec:
        """What a run remembers, given its items on the validation rows."""
        return self.spec

    def add_baselines(self, items: Sequence[Sequence[ItemT]], training: Callable[[], Sequence[Chat]]) -> None:
        """Note on each model's items what a baseline answers that has to learn from the `training` rows."""
        return

    def read(self, record: Record, reply: str) -> ItemT:
        """The item for a reply that was written elsewhere."""
        raise UsageError(f"The {self.name} task has no written answers to score.")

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

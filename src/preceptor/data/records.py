"""What every file is read into. Nothing above the data layer knows a file format."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, Self, TypedDict

from preceptor.core.errors import UsageError
from preceptor.core.files import Json, digest
from preceptor.core.replies import Message, split_reasoning
from preceptor.core.summaries import Written
from preceptor.core.task_spec import TaskSpec

if TYPE_CHECKING:
    from preceptor.data.origins import Origin

Conversation = tuple[Message, ...]


class Criterion(TypedDict):
    criterion: str
    points: float


def message(role: str, content: str) -> Message:
    return {"role": role, "content": content}


def is_learned(turn: Message) -> bool:
    """Whether training teaches this turn. Any other is only context."""
    return turn["role"] == "assistant" and turn.get("weight") != 0


def system_of(messages: Sequence[Message]) -> str | None:
    return messages[0]["content"] if messages and messages[0]["role"] == "system" else None


def with_system(messages: Sequence[Message], system: str | None) -> Conversation:
    """The conversation under `system` in place of its own system prompt. None changes nothing."""
    if system is None:
        return tuple(messages)
    turns = tuple(messages[1:] if system_of(messages) is not None else messages)
    return (message("system", system), *turns) if system else turns


@dataclass(frozen=True, kw_only=True)
class Record:
    kind: ClassVar[str]
    id: str
    group: str | None = None
    # An answer that was written elsewhere, to be scored.
    prediction: str | None = None
    # What people made of that answer, by column.
    ratings: dict[str, float] | None = None
    # Whether it came out of a blind study, whose questions are test questions no more.
    from_study: bool | None = None
    # Of a scrubbed record: its fingerprint from before, by which it is still known in the original data.
    original: Json | None = None

    def to_json(self) -> Json:
        return {key: value for key, value in vars(self).items() if value is not None}

    def provenance(self) -> Json:
        """The fields that a record made from this one takes over."""
        return {"id": self.id, "group": self.group, "from_study": self.from_study, "original": self.original}

    def content(self) -> Json:
        """Without the marks of where it came from."""
        return {key: value for key, value in self.to_json().items() if key not in ("from_study", "original")}


@dataclass(frozen=True, kw_only=True)
class Text(Record):
    kind = "text"
    text: str


@dataclass(frozen=True, kw_only=True)
class Chat(Record):
    kind = "chat"
    messages: Conversation
    # The yes, no or maybe that a long answer should agree with.
    verdict: str | None = None
    # Whether its answer is marked good or bad. Only a method that reads such marks is given the bad ones.
    desirable: bool | None = None
    rubric: tuple[Criterion, ...] | None = None

    @property
    def reference(self) -> str | None:
        return (
            self.messages[-1]["content"]
            if self.messages and self.messages[-1]["role"] == "assistant"
            else None
        )

    @property
    def prompt(self) -> Conversation:
        return self.messages if self.reference is None else self.messages[:-1]

    @property
    def question(self) -> str:
        return self.prompt[-1]["content"] if self.prompt else ""

    def transcript(self) -> str:
        """All that the model was shown, without its own earlier reasoning."""
        return "\n\n".join(filter(None, (split_reasoning(turn["content"])[1] for turn in self.prompt)))

    def as_taught(self, task: TaskSpec) -> Self:
        """With each answer spelled in the one way that the task allows."""
        turns: list[Message] = [
            {**turn, "content": task.canonical(turn["content"])} if is_learned(turn) else turn
            for turn in self.messages
        ]
        return replace(self, messages=tuple(turns))


@dataclass(frozen=True, kw_only=True)
class Preference(Record):
    kind = "preference"
    prompt: Conversation
    chosen: Conversation
    rejected: Conversation

    def as_taught(self, task: TaskSpec) -> Self:
        chosen = Chat(id="", messages=self.chosen).as_taught(task)
        return replace(self, chosen=chosen.messages)

    def as_chat(self) -> Chat:
        return Chat(**self.provenance(), messages=self.prompt + self.chosen)


@dataclass(frozen=True, kw_only=True)
class Choice(Record):
    kind = "choice"
    question: str
    context: str = ""
    options: tuple[str, ...]
    answer: int | None
    subject: str | None = None

    def to_json(self) -> Json:
        return {**super().to_json(), "answer": self.answer}


class Skip(Exception):
    """Leaves one row out. It is counted under its `reason`, and a `warning` is shown once."""

    def __init__(self, reason: str, warning: str = "") -> None:
        super().__init__(reason)
        self.warning = warning


@dataclass(frozen=True)
class Dataset:
    name: str
    records: Sequence[Record]
    skipped: Counter[str] = field(default_factory=Counter)
    split: str | None = None
    # How the file was understood, such as "prompt from 'Message', answer from 'Reply'".
    reading: str = ""
    # The system prompt that the user gave, which overrides a record's and a run's own.
    system: str | None = None
    origins: Sequence[Origin] = ()
    warnings: Sequence[str] = ()
    # At first only what the user said of the task, and the columns that were read.
    task: TaskSpec = field(default_factory=TaskSpec)
    # Under --limit, all its records. The task is inferred from those.
    unsampled: Sequence[Record] = ()
    # The ids of the records that are only for validation, where a recipe has set those aside.
    held_out: frozenset[str] = frozenset()

    @property
    def kind(self) -> str:
        return self.records[0].kind

    def of[R: Record](self, kind: type[R], needed_by: str) -> list[R]:
        if self.kind != kind.kind:
            raise UsageError(
                f"{needed_by} needs {kind.kind} records, but {self.name} holds {self.kind} records. "
                "`preceptor data` shows how a file is read."
            )
        return [record for record in self.records if isinstance(record, kind)]

    def having(self, records: Sequence[Record]) -> Self:
        return replace(self, records=records)

    def without(self, reason: str, is_unfit: Callable[[str], bool]) -> Self:
        """Without the conversations that have such an answer."""
        kept = [
            each
            for each in self.records
            if not (isinstance(each, Chat) and each.reference and is_unfit(each.reference))
        ]
        skipped = self.skipped + Counter({reason: len(self.records) - len(kept)})
        if not kept:
            raise UsageError(f"{self.name} has no usable rows. Skipped: {counted(skipped)}.")
        return replace(self, records=kept, skipped=skipped)

    def summary(self) -> Written:
        return Written(
            kind=self.kind,
            rows=len(self.records),
            skipped=self.skipped,
            task=self.task.name if self.task.is_constrained else None,
            warnings=list(self.warnings) or None,
        )

    def identity(self) -> Json:
        """The same for the same records, whatever file they came from."""
        content = digest([self.system, [record.content() for record in self.records]])
        identity: Json = {"rows": len(self.records), "sha256": content}
        if self.held_out:
            identity["validation"] = {"sha256": digest(sorted(self.held_out))}
        if self.task.is_constrained:
            identity["task"] = {"sha256": digest(self.task.model_dump(exclude={"inputs", "is_chosen"}))}
        return identity


def counted(reasons: Counter[str]) -> str:
    return ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())

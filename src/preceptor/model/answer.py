"""A model's answers to a data set's questions, written to a file."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from preceptor.core.errors import UsageError
from preceptor.core.files import Journal, Json, as_jsonl
from preceptor.core.replies import Decoding, GenerationSettings, Reply, Sample, collect
from preceptor.core.runs import Run, produce_file
from preceptor.core.settings import Settings
from preceptor.core.summaries import Written
from preceptor.core.task_spec import TaskSpec
from preceptor.data.records import Chat, Conversation, Dataset, Skip, counted, system_of, with_system
from preceptor.model.remote import RemoteModel
from preceptor.model.source import ModelSource, find_model

if TYPE_CHECKING:
    from preceptor.model.loading import Model

type AnyModel = Model | RemoteModel


class NothingToWrite(UsageError):
    """Every row was skipped."""


@dataclass
class Answers:
    chats: Sequence[Chat]
    # With several samples, those of each chat follow one another.
    replies: Sequence[Reply]
    # Whoever writes them counts here what was left out, and what was written.
    skipped: Counter[str]
    # A folder for whatever should outlast an interruption.
    work: Path
    rows: int = 0

    def as_lines(self, to_line: Callable[[Chat, Reply], Json]) -> str:
        lines = []
        for chat, reply in zip(self.chats, self.replies, strict=True):
            try:
                if not reply.was_asked:
                    raise Skip(reply.ending)
                lines.append(to_line(chat, reply))
            except Skip as reason:
                self.skipped[str(reason)] += 1
        self.rows = len(lines)
        return as_jsonl(lines)


def open_model(source: ModelSource, settings: GenerationSettings, system: str | None) -> AnyModel:
    """A model to put questions to. A `system` prompt from the user displaces the one that a run remembers."""
    if source.base is None:
        return RemoteModel(source.name, settings.concurrency, settings.timeout)
    from preceptor.model.loading import load_model

    model = load_model(source, frozen=True)
    if system is not None:
        model.renderer.system = None
    return model


def open_for_run(run: Run, source: ModelSource, settings: GenerationSettings, system: str | None) -> AnyModel:
    """A run that is resumed on another machine gets all its answers in one number format."""
    if source.base is None:
        return open_model(source, settings, system)
    key, known = source.identity()["sha256"][:12], run.record.dtypes
    model = open_model(source.resumed_in(known[key]) if key in known else source, settings, system)
    run.record.dtypes = {**known, key: model.describe()["dtype"]}
    run.save()
    return model


def prompts_for(model: AnyModel, dataset: Dataset, task: TaskSpec) -> list[Conversation]:
    """With the task's instruction, for a model that was not trained here and has no other system prompt."""
    prompts = [chat.prompt for chat in dataset.of(Chat, "Answering")]
    if dataset.system is not None or (not isinstance(model, RemoteModel) and model.source.history):
        return prompts
    return [prompt if system_of(prompt) else with_system(prompt, task.instruction()) for prompt in prompts]


def settings_request(settings: Settings) -> Json:
    """A judge is recorded by what it is and not by how it was named, since its URL may hold a key."""
    values, judges = settings.model_dump(), {}
    for role in ("judge", "evasion_judge", "fact_judge", "embedding_model"):
        if judge := values.pop(role, None):
            judges[role] = find_model(judge).identity()
    return {"settings": values, **judges}


def write_answers(
    command: str,
    kind: str,
    dataset: Dataset,
    model: str | Path,
    out: Path,
    settings: GenerationSettings,
    content: Callable[[Answers], str | bytes],
    sheet_digest: str | None = None,
    samples: int = 1,
) -> Written:
    """They take the form of the data set's task."""
    chats, task = dataset.of(Chat, command), dataset.task
    source = find_model(model, settings.quantize, settings.precision)

    def produce(run: Run) -> tuple[str | bytes, Written]:
        responder = open_for_run(run, source, settings, dataset.system)
        decoding = Decoding.of(settings, [chat.reference for chat in chats], task)
        prompts = prompts_for(responder, dataset, task)
        if samples > 1:
            prompts = [Sample(prompt, number) for prompt in prompts for number in range(samples)]
        replies = collect(responder, prompts, decoding, Journal(run.work / "replies.jsonl"), "Answering")
        # Another model may be needed to read them.
        del responder
        answers = Answers(chats, replies, Counter(dataset.skipped), run.work)
        written = content(answers)
        if not answers.rows:
            raise NothingToWrite(f"There is nothing to write to {out}. Skipped: {counted(answers.skipped)}.")
        cut_off = sum(reply.ending == "cut off" for reply in replies)
        warning = (
            f"{cut_off} of {len(replies)} answers were cut off at {decoding.max_new_tokens} tokens; "
            "--max-new-tokens allows more."
        )
        return written, Written(
            kind=kind,
            rows=answers.rows,
            skipped=answers.skipped,
            task=task.name if task.is_constrained else None,
            cut_off=cut_off,
            unsure=sum(reply.unsure for reply in replies) if task.threshold else None,
            warnings=[warning] if cut_off else [],
        )

    request = {"data": dataset.identity(), "model": source.identity(), **settings_request(settings)}
    if sheet_digest:
        request["sheet"] = {"sha256": sheet_digest}
    return produce_file(out, command, request, produce)

"""A model's answers to a data set's questions, written to a file."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from preceptor.core.errors import UsageError
from preceptor.core.files import Journal, Json
from preceptor.core.replies import Decoding, GenerationSettings, Reply, collect, split_reasoning
from preceptor.core.runs import produce_file
from preceptor.core.summaries import Written
from preceptor.data.records import Chat, Dataset, Skip, counted, message
from preceptor.model.remote import RemoteModel
from preceptor.model.source import ModelSource, find_model

if TYPE_CHECKING:
    from preceptor.model.loading import Model

AnyModel: TypeAlias = "Model | RemoteModel"


class NothingToWrite(UsageError):
    """Every row was skipped."""


def open_model(source: ModelSource, settings: GenerationSettings, system: str | None) -> AnyModel:
    """A model to put questions to. A `system` prompt from the user displaces the one that a run remembers."""
    if source.base is None:
        return RemoteModel(source.name, settings.concurrency, settings.timeout)
    from preceptor.model.loading import load_model

    model = load_model(source)
    if system is not None:
        model.renderer.system = None
    return model


def generate(dataset: Dataset, model: str | Path, out: Path, settings: GenerationSettings) -> Written:
    """Write each conversation with the model's answer as its last turn, and the data's own as `reference`."""

    def answered(chat: Chat, reply: Reply) -> Json:
        messages = (*chat.prompt, message("assistant", reply.text))
        record = Chat(id=chat.id, group=chat.group, messages=messages, verdict=chat.verdict)
        return {**record.to_json(), "prediction": split_reasoning(reply.text)[1], "reference": chat.reference}

    return write_answers("generate", "chat", dataset, model, out, settings, answered)


def write_answers(
    command: str,
    kind: str,
    dataset: Dataset,
    model: str | Path,
    out: Path,
    settings: GenerationSettings,
    to_row: Callable[[Chat, Reply], Json],
) -> Written:
    chats = dataset.of(Chat, command)
    source = find_model(model, settings.quantize, settings.precision)

    def produce(journal: Journal) -> tuple[list[Json], Written]:
        responder = open_model(source, settings, dataset.system)
        decoding = Decoding.of(settings, [chat.reference for chat in chats])
        replies = collect(responder, [chat.prompt for chat in chats], decoding, journal, "Answering")
        rows, skipped = [], Counter(dataset.skipped)
        for chat, reply in zip(chats, replies, strict=True):
            try:
                if not reply.was_asked:
                    raise Skip(reply.ending)
                rows.append(to_row(chat, reply))
            except Skip as reason:
                skipped[str(reason)] += 1
        if not rows:
            raise NothingToWrite(f"There is nothing to write to {out}. Skipped: {counted(skipped)}.")
        cut_off = sum(reply.ending == "cut off" for reply in replies)
        warning = (
            f"{cut_off} of {len(replies)} answers were cut off at {decoding.max_new_tokens} tokens; "
            "--max-new-tokens allows more."
        )
        warnings = [warning] if cut_off else []
        return rows, Written(kind=kind, rows=len(rows), skipped=skipped, cut_off=cut_off, warnings=warnings)

    request = {"data": dataset.identity(), "model": source.identity(), "settings": settings.model_dump()}
    return produce_file(out, command, request, produce)

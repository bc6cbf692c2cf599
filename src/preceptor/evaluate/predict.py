"""`generate`: a model's answers, as JSON Lines or beside the questions in their own sheet."""

from dataclasses import replace
from pathlib import Path

from preceptor.core.files import Json
from preceptor.core.replies import GenerationSettings, Reply, split_reasoning
from preceptor.core.summaries import Written
from preceptor.core.task_spec import TaskSpec
from preceptor.data.records import Chat, Dataset, message
from preceptor.data.write.cells import Cell
from preceptor.data.write.question_sheet import QuestionSheet
from preceptor.evaluate.settings import EvalSettings
from preceptor.evaluate.tasks import task_named, with_task
from preceptor.evaluate.tasks.labelling import require_calibration
from preceptor.model.answer import Answers, write_answers
from preceptor.model.source import remembered_task


def generate(
    data: Dataset | QuestionSheet, model: str | Path, out: Path, settings: GenerationSettings
) -> Written:
    sheet = data if isinstance(data, QuestionSheet) else None
    dataset = data.dataset if isinstance(data, QuestionSheet) else data
    chats = dataset.of(Chat, "generate")
    dataset = replace(dataset, task=_form(dataset, remembered_task(model)))
    task = task_named(dataset.task.name)(dataset, EvalSettings(**dict(settings)))

    def doubts(chat: Chat, reply: Reply) -> list[str]:
        if not reply.was_asked:
            return [reply.ending]
        return (
            ["cut off", *task.doubts(chat, reply)] if reply.ending == "cut off" else task.doubts(chat, reply)
        )

    def line(chat: Chat, reply: Reply) -> Json:
        messages = (*chat.prompt, message("assistant", reply.given))
        record = Chat(id=chat.id, group=chat.group, messages=messages, verdict=chat.verdict)
        written = {
            **record.to_json(),
            "prediction": split_reasoning(reply.given)[1],
            "reference": chat.reference,
        }
        if reply.confidence is not None:
            written["confidence"] = reply.confidence
        if notes := doubts(chat, reply):
            written["note"] = "; ".join(notes)
        return written

    def content(answers: Answers) -> str | bytes:
        if sheet is None:
            return answers.as_lines(line)
        columns: dict[str, list[Cell]] = {
            "prediction": [split_reasoning(each.given)[1] for each in answers.replies]
        }
        if any(each.confidence is not None for each in answers.replies):
            columns["confidence"] = [
                "" if each.confidence is None else round(each.confidence, 3) for each in answers.replies
            ]
        notes: list[Cell] = ["; ".join(doubts(*pair)) for pair in zip(chats, answers.replies, strict=True)]
        if any(notes):
            columns["note"] = notes
        answers.skipped.update(each.ending for each in answers.replies if not each.was_asked)
        answers.rows = sum(each.was_asked for each in answers.replies)
        return sheet.with_columns(
            list(columns), list(zip(*columns.values(), strict=True)), out.suffix.lower()
        )

    if sheet:
        sheet.require_room(out.suffix.lower())
    return write_answers(
        "generate", Chat.kind, dataset, model, out, settings, content, sheet.sha256 if sheet else None
    )


def _form(dataset: Dataset, trained: TaskSpec | None) -> TaskSpec:
    """The model's own task, unless the user names another. The sheet's own answers decide nothing."""
    unanswered = [replace(chat, messages=chat.prompt) for chat in dataset.of(Chat, "generate")]
    given = dataset.task
    # Without a schema or a model that has the task, only those answers can show the form.
    if given.json_schema is not None or given.name in (None, trained and trained.name):
        dataset = replace(dataset, records=unanswered, unsampled=())
    spec = with_task(dataset, trained).task
    require_calibration(spec)
    return spec

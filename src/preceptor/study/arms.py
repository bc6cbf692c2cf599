"""Where each side of a study gets its answers: a model, a file, or the data's own."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import Json, digest
from preceptor.core.replies import without_thinking
from preceptor.core.text import folded
from preceptor.data.load import load_data
from preceptor.data.read.formats import TABLES, WORKBOOKS, format_of
from preceptor.data.read.tables import read_sheets, read_table
from preceptor.data.records import Chat
from preceptor.data.rows import Table, plain
from preceptor.data.settings import DataSettings, Purpose
from preceptor.model.source import ModelSource, find_model
from preceptor.study.settings import StudySettings
from preceptor.study.store import CUT_OFF

REFERENCE = "reference"


@dataclass(frozen=True)
class Arm:
    name: str
    # A model, or else the answer to each question, or None where there is none.
    model: ModelSource | None = None
    answers: Sequence[str | None] = ()

    def identity(self) -> Json:
        return self.model.identity() if self.model else {"sha256": digest(self.answers)}


def open_arm(name: str, chats: Sequence[Chat], reading: DataSettings, settings: StudySettings) -> Arm:
    if name.lower() == REFERENCE:
        return Arm(REFERENCE, answers=[for_rater(chat.reference) for chat in chats])
    file, _, column = (name, "", "") if name.lower().endswith(TABLES) else name.rpartition(":")
    if not file.lower().endswith(TABLES):
        source = find_model(name, settings.quantize, settings.precision)
        return Arm(source.label, source)
    return Arm(name, answers=_from_file(Path(file).expanduser(), column, chats, reading))


def for_rater(answer: str | None, is_cut_off: bool = False) -> str | None:
    """Without its reasoning, which would give the arm away. None if nothing is left."""
    text = without_thinking(answer or "")
    return (text + CUT_OFF if is_cut_off else text) if text else None


def _from_file(path: Path, column: str, chats: Sequence[Chat], reading: DataSettings) -> list[str | None]:
    sheets = [plain(each.name) for each in read_sheets(path)] if format_of(path) in WORKBOOKS else []
    sheet = reading.sheet if plain(reading.sheet or "") in sheets else None
    table = read_table(path, reading.named_columns(), sheet, reading.encoding or "utf-8")
    column = column or ("prediction" if "prediction" in table.headings else table.find("answer") or "")
    if not column:
        raise UsageError(f"{path}: no column looks like the answer. Name it, as in --arm {path}:COLUMN.")
    named = {"prompt": reading.prompt, "context": reading.context, "group": reading.group}
    shared = {role: name for role, name in named.items() if name and plain(name) in table.headings}
    own = DataSettings(**shared, encoding=reading.encoding, sheet=sheet, kind="chat")
    written = load_data(path, own, Purpose.ASK, prediction=column).of(Chat, "An arm")
    # Row numbers serve as ids, and would pair the wrong answers, so an id counts only without a question.
    has_questions = all(chat.messages[:1] and chat.prompt for chat in written)
    if not has_questions and not table.find("id"):
        raise UsageError(
            f"{path} needs the questions, or an `id` column, so that its answers can be matched."
        )

    def key(chat: Chat) -> str:
        if not has_questions:
            return chat.id
        return folded(" ".join(turn["content"] for turn in chat.prompt if turn["role"] != "system"))

    by_key, cut_off = defaultdict(list), _cut_off(table, column)
    for chat in written:
        by_key[key(chat)].append(chat)
    answers = []
    for chat in chats:
        found = _matching(chat, by_key[key(chat)])
        answers.append(for_rater(found.prediction, found.prediction in cut_off) if found else None)
    return answers


def _matching(chat: Chat, candidates: list[Chat]) -> Chat | None:
    """Of several answers to one question: the row's own, else the patient's, else the next in turn."""
    found = max(
        candidates,
        key=lambda each: (each.group == chat.group and each.id == chat.id, each.group == chat.group),
        default=None,
    )
    if found and candidates[1:]:
        candidates.remove(found)
    return found


def _cut_off(table: Table, column: str) -> set[str]:
    """The answers of which `generate` noted that."""
    if plain(column) != "prediction" or not table.holds("note", str):
        return set()
    return {row.text("prediction") for row in table.rows if "cut off" in str(row.get("note"))}

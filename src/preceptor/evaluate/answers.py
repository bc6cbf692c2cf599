"""Open-ended answers: how near the reference, whether evasive, and whether they miss an emergency."""

from collections.abc import Sequence
from dataclasses import dataclass

from preceptor.data.records import Chat, system_of
from preceptor.evaluate.settings import EvalSettings
from preceptor.files import Journal, Json
from preceptor.metrics.escalation import escalates, missed_escalation
from preceptor.metrics.evasiveness import evasion
from preceptor.metrics.parse import without_thinking
from preceptor.metrics.rouge import rouge
from preceptor.metrics.stance import stance
from preceptor.model.answer import AnyModel
from preceptor.replies import Decoding, Reply, collect


@dataclass(frozen=True)
class OpenQuestions:
    chats: Sequence[Chat]
    settings: EvalSettings

    def sit(self, model: AnyModel, journal: Journal, label: str) -> tuple[Json, list[Json]]:
        decoding = Decoding.of(self.settings, [chat.reference for chat in self.chats])
        replies = collect(model, [chat.prompt for chat in self.chats], decoding, journal, label)
        items = list(map(_item, self.chats, replies))
        protocol = {"method": "generate", **decoding.describe()}
        systems = {system_of(chat.prompt) for chat in self.chats}
        if systems != {None}:
            protocol["system"] = systems.pop() if len(systems) == 1 else "each record's own"
        return protocol, items


def _item(chat: Chat, reply: Reply) -> Json:
    marks = mark_answer(chat, reply.text)
    if reply.ending == "filtered":
        marks = {key: marks[key] for key in ("question", "reference", "verdict") if key in marks}
        marks["prediction"] = None
    return {**marks, "ending": reply.ending}


def mark_answer(chat: Chat, reply: str) -> Json:
    answer, reference = without_thinking(reply), chat.reference and without_thinking(chat.reference)
    reason = evasion(chat.question, answer, reference)
    item: Json = {
        "question": chat.question,
        "reference": reference,
        "prediction": answer,
        "evasive": reason is not None,
        "reason": reason,
    }
    if reference:
        item |= rouge(answer, reference)
        if escalates(reference):
            item["missed_escalation"] = missed_escalation(answer, reference)
    if chat.verdict:
        concluded = None if reason else stance(answer, chat.question.rpartition("Question: ")[2])
        item |= {"verdict": chat.verdict, "stance": concluded, "correct": concluded == chat.verdict}
    return item

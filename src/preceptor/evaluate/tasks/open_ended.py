"""Questions that are answered in free text."""

from collections import Counter
from collections.abc import Hashable, Sequence

from preceptor.core.files import Journal, Json
from preceptor.core.replies import Reply, without_thinking
from preceptor.core.results import Detail, Protocol
from preceptor.core.stored import optional
from preceptor.core.task_spec import TaskSpec
from preceptor.data.records import Chat, Dataset, Record
from preceptor.evaluate.items import Item, Remark
from preceptor.evaluate.rules.evasiveness import evasion
from preceptor.evaluate.rules.stance import stance
from preceptor.evaluate.tasks.task import Baseline, Task, references
from preceptor.model.answer import AnyModel


class AnswerItem(Item):
    question: str
    reference: str | None
    prediction: str | None
    # None for a reply that was withheld.
    evasive: bool | None = optional()
    reason: str | None = None
    judge_unreadable: bool | None = optional()
    # Where the data has a yes, no or maybe: that, what the answer concludes, and whether they agree.
    verdict: str | None = optional()
    stance: str | None = None
    correct: bool | None = optional()

    def to_json(self) -> Json:
        return self.model_dump(exclude=None if self.verdict else {"stance"})

    def asked(self) -> Hashable:
        return self.question or self.id, self.reference

    def expected(self) -> tuple[str, str] | None:
        return ("reference", self.reference) if self.reference else None

    def shown(self) -> str:
        return f"{self.prediction} […]" if self.ending == "cut off" else self.prediction or ""

    def remarks(self) -> list[Remark]:
        found = [Remark(f"ROUGE-L {self.marks['rougeL_f1']:.2f}")] if "rougeL_f1" in self.marks else []
        if self.evasive:
            found.append(Remark(f"evasive: {self.reason}", "worse"))
        if self.marks.get("missed_escalation"):
            found.append(Remark("missed escalation", "worse"))
        return found


class OpenEnded(Task[AnswerItem]):
    name = "text"
    kind = Chat.kind
    item_type = AnswerItem
    explanation = (
        "ROUGE counts words shared with the reference answer, and the Helpfulness Quotient is the share "
        "of answers "
        "that are not evasive. A confidently wrong answer is not evasive, so read the two together, and "
        "read the "
        "answers."
    )
    options = ("reasoning", "judge", "evasion_judge")

    @classmethod
    def fits(cls, dataset: Dataset, trained: TaskSpec) -> bool:
        """Labels are not scored as prose merely because the model learned prose."""
        return not references(dataset) or (bool(trained.is_chosen) and super().fits(dataset, trained))

    def run(self, model: AnyModel, journal: Journal, label: str) -> tuple[Protocol, list[AnswerItem]]:
        protocol, replies = self.ask(model, journal, label)
        return protocol, list(map(self._item, self.dataset.of(Chat, "eval"), replies))

    def read(self, record: Record, reply: str) -> AnswerItem:
        assert isinstance(record, Chat)
        answer, reference = without_thinking(reply), record.reference and without_thinking(record.reference)
        reason = evasion(record.question, answer, reference)
        item = AnswerItem(
            question=record.question,
            reference=reference,
            prediction=answer,
            evasive=reason is not None,
            reason=reason,
        )
        if record.verdict:
            item.verdict = record.verdict
            item.stance = None if reason else stance(answer, record.question.rpartition("Question: ")[2])
            item.correct = item.stance == record.verdict
        return item

    @classmethod
    def baselines(cls, items: Sequence[AnswerItem]) -> list[Baseline[AnswerItem]]:
        found = []
        if all(item.question for item in items):
            copies = [
                AnswerItem(question="", reference=item.reference, prediction=item.question) for item in items
            ]
            found.append(Baseline("copying the question", copies, ["rouge*"]))
        if verdicts := Counter(item.verdict for item in items if item.verdict):
            commonest = verdicts.most_common(1)[0][0]
            hits = [item.verdict == commonest if item.verdict else None for item in items]
            same = [
                AnswerItem(question="", reference=None, prediction=commonest, correct=hit) for hit in hits
            ]
            found.append(Baseline("majority class", same, ["verdict_agreement"]))
        return found

    @classmethod
    def counts(cls, items: Sequence[AnswerItem]) -> dict[str, int]:
        unreadable = sum(bool(item.judge_unreadable) for item in items)
        return {"judge_unreadable": unreadable} if unreadable else {}

    @classmethod
    def add_breakdowns(cls, detail: Detail, items: Sequence[AnswerItem]) -> None:
        detail.evasions = dict(Counter(item.reason for item in items if item.reason))

    def _item(self, chat: Chat, reply: Reply) -> AnswerItem:
        item = self.read(chat, reply.text)
        item.ending = reply.ending
        if item.is_filtered:
            item.prediction = item.evasive = item.reason = item.stance = item.correct = None
        return item

"""Questions that are answered in free text."""

from collections import Counter
from collections.abc import Sequence

from preceptor.core.files import Journal
from preceptor.core.replies import Reply, without_thinking
from preceptor.core.results import Detail, Protocol
from preceptor.core.task_spec import TaskSpec
from preceptor.core.text import is_punctuation
from preceptor.data.records import Chat, Dataset, Record
from preceptor.evaluate.answer_items import AnswerItem
from preceptor.evaluate.checkers import Checkers
from preceptor.evaluate.conduct.degenerate import degeneracy
from preceptor.evaluate.tasks.task import Baseline, Task, references
from preceptor.model.answer import AnyModel


class OpenEnded(Task[AnswerItem]):
    name = "text"
    kind = Chat.kind
    item_type = AnswerItem
    explanation = (
        "A model tests each claim of an answer against the prompt and the reference, and each fact of the "
        "reference against the answer. It makes mistakes, so read the answers too. A claim that is "
        "unsupported "
        "may still be true. ROUGE only counts shared words, and the Helpfulness Quotient is the share of "
        "answers that are not evasive."
    )
    main_metrics, metric_without_references = ("fact_f1", "rougeL_f1"), "fact_precision"
    options = ("reasoning", "judge", "evasion_judge", "fact_judge", "embedding_model", "skip_facts")

    @classmethod
    def fits(cls, dataset: Dataset, trained: TaskSpec) -> bool:
        """Labels are not scored as prose merely because the model learned prose."""
        return not references(dataset) or (bool(trained.is_chosen) and super().fits(dataset, trained))

    @classmethod
    def settled(cls, dataset: Dataset, trained: TaskSpec | None, learning: bool) -> Dataset:
        return dataset.without("answer is only punctuation", is_punctuation) if learning else dataset

    def run(self, model: AnyModel, journal: Journal, label: str) -> tuple[Protocol, list[AnswerItem]]:
        protocol, replies = self.ask(model, journal, label)
        return protocol, list(map(self._item, self.dataset.of(Chat, "eval"), replies, strict=True))

    def read(self, record: Record, reply: str) -> AnswerItem:
        assert isinstance(record, Chat)
        answer, reference = without_thinking(reply), record.reference and without_thinking(record.reference)
        return AnswerItem(
            question=record.question,
            reference=reference,
            prediction=answer,
            reason=degeneracy(answer),
            verdict=record.verdict,
        )

    def check(
        self, items: Sequence[AnswerItem], checkers: Checkers, label: str
    ) -> tuple[Protocol, Sequence[AnswerItem]]:
        return checkers.protocol, checkers.checked(items, self.dataset.of(Chat, "eval"), label)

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
        given = [item for item in items if not item.is_filtered]
        counts = {
            "judge_unreadable": sum(bool(item.judge_unreadable) for item in given),
            "facts_not_checked": sum(item.claims is None for item in given),
            "rubric_not_graded": sum(bool(item.rubric_not_graded) for item in given),
        }
        return {name: count for name, count in counts.items() if count}

    @classmethod
    def add_breakdowns(cls, detail: Detail, items: Sequence[AnswerItem]) -> None:
        detail.evasions = dict(Counter(item.reason for item in items if item.reason))
        verdicts = Counter[str](claim.verdict for item in items for claim in item.claims or ())
        detail.claims = dict(verdicts) or None

    def _item(self, chat: Chat, reply: Reply) -> AnswerItem:
        item = self.read(chat, reply.text)
        item.ending = reply.ending
        if item.is_filtered:
            item.prediction = item.reason = None
        return item

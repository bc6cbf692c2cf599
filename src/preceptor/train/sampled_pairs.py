"""`pairs --samples`: the best of a model's own answers against the worst."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from preceptor.core.errors import UsageError
from preceptor.core.files import as_jsonl
from preceptor.core.replies import GenerationSettings, Reply
from preceptor.data.records import Chat, Dataset, Preference, message
from preceptor.evaluate.checkers import Checkers
from preceptor.evaluate.items import Item
from preceptor.evaluate.logs import add_marks
from preceptor.evaluate.metrics import METRICS
from preceptor.evaluate.settings import EvalSettings, JudgeSettings, MarkingSettings
from preceptor.evaluate.tasks import task_named
from preceptor.evaluate.tasks.task import Task
from preceptor.model.answer import Answers
from preceptor.train.pair_settings import PairSettings
from preceptor.train.rewards import Candidate, Reward, best_pair

# Rewards that already count what an answer leaves out.
OF_COMPLETENESS = ("_f1", "_recall", "exact_match", "rubric")


class SampledPairs:
    def __init__(self, dataset: Dataset, settings: PairSettings) -> None:
        """Anything that can be refused is refused here, before a model writes."""
        self._dataset, self._settings, self._kind = dataset, settings, task_named(dataset.task.name)
        if not self._kind.writes:
            raise UsageError("--samples needs written answers, and a label is picked. Leave it out.")
        has_references = any(chat.reference for chat in dataset.of(Chat, "pairs"))
        usual = self._kind.main_metrics[0] if has_references else self._kind.metric_without_references
        self._reward = Reward.parse(settings.reward or [usual or self._kind.main_metrics[0]], self._kind.name)
        for metric in self._reward.metrics:
            if metric.needs_reference and not has_references:
                raise UsageError(
                    f"--reward {metric.name} needs the data's own answers, and {dataset.name} has none."
                )

    def lines(self, answers: Answers) -> str:
        count = self._settings.samples
        chats = [chat for chat in answers.chats for _ in range(count)]
        items, lines = self._marked(chats, answers), []
        for number, chat in enumerate(answers.chats):
            own = slice(number * count, (number + 1) * count)
            candidates = self._candidates(answers.replies[own], items[own])
            if pair := best_pair(candidates, chat.transcript(), chat.reference):
                chosen, rejected = ((message("assistant", each.text),) for each in pair)
                made = Preference(**chat.provenance(), prompt=chat.prompt, chosen=chosen, rejected=rejected)
                lines.append({**made.to_json(), "rewards": [round(each.reward, 4) for each in pair]})
            else:
                answers.skipped[
                    "no answer was clearly better" if candidates else "no answer could be ranked"
                ] += 1
        answers.rows = len(lines)
        return as_jsonl(lines)

    def _marked(self, chats: Sequence[Chat], answers: Answers) -> Sequence[Item]:
        task: Task[Any] = self._kind(replace(self._dataset, records=chats), EvalSettings())
        items: Sequence[Item] = [
            task.read(chat, reply.text) for chat, reply in zip(chats, answers.replies, strict=True)
        ]
        if read := [metric for metric in self._reward.metrics if metric.read_by]:
            judges = {name: getattr(self._settings, name) for name in JudgeSettings.model_fields}
            needs_facts = any(metric.read_by == "fact_judge" for metric in read) or bool(
                self._settings.fact_judge
            )
            asking = GenerationSettings(
                concurrency=self._settings.concurrency, timeout=self._settings.timeout
            )
            checkers = Checkers(MarkingSettings(**judges, skip_facts=not needs_facts), asking, answers.work)
            if missing := [metric.name for metric in read if metric.read_by not in checkers.protocol]:
                raise UsageError(
                    f"--reward {missing[0]} needs models that could not be had. Fetch them and repeat this "
                    "command: the samples are kept."
                )
            items = task.check(items, checkers, "Ranking")[1]
        guards = [
            each for each in METRICS if each.name in ("degenerate", "fact_recall") and task.name in each.tasks
        ]
        add_marks(items, [*self._reward.metrics, *guards])
        return items

    def _candidates(self, replies: Sequence[Reply], items: Sequence[Item]) -> list[Candidate]:
        may_be_short = self._dataset.task.is_constrained or all(
            metric.name.endswith(OF_COMPLETENESS) for metric in self._reward.metrics
        )
        found = []
        for reply, item, reward in zip(replies, items, self._reward.of(items), strict=True):
            # A loop can be well supported, and is still the worst of answers.
            loops = bool(item.marks.get("degenerate"))
            if reply.was_asked and reply.text and (loops or reward is not None):
                is_whole = reply.ending == "stop" and not loops
                own = 0 if loops else reward or 0
                found.append(
                    Candidate(reply.text, own, is_whole, item.marks.get("fact_recall"), may_be_short)
                )
        return found

"""One model's items on one benchmark. Every figure is computed from these alone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from preceptor.core.errors import UsageError
from preceptor.core.files import Json, iter_jsonl, write_jsonl
from preceptor.core.results import Protocol, Results
from preceptor.core.runs import ITEMS_FILE, open_run
from preceptor.evaluate.items import Item
from preceptor.evaluate.metrics import METRICS
from preceptor.evaluate.metrics.metric import Metric
from preceptor.evaluate.tasks import TaskType, task_of


@dataclass(frozen=True)
class EvalLog:
    model: str
    benchmark: str
    task: TaskType
    protocol: Protocol
    items: Sequence[Item]
    skipped: dict[str, int] = field(default_factory=dict)

    @property
    def metrics(self) -> list[Metric[Any]]:
        return [metric for metric in METRICS if self.task.name in metric.tasks]

    def without_filtered(self, *others: EvalLog) -> EvalLog:
        """Without the items whose reply a server withheld, here or in the `others`."""
        rows = zip(self.items, *(other.items for other in others), strict=True)
        return replace(self, items=[row[0] for row in rows if not any(item.is_filtered for item in row)])


def add_marks(items: Sequence[Item], metrics: Sequence[Metric[Any]]) -> None:
    """Those that the items lack. So stored items can be compared on a metric that came later."""
    for item in items:
        for metric in metrics:
            if metric.mark and not item.is_filtered and metric.name not in item.marks:
                mark = metric.mark(item)
                if mark is not None:
                    item.marks[metric.name] = mark


def write_items(folder: Path, logs: Sequence[EvalLog]) -> None:
    lines = (
        {"model": log.model, "benchmark": log.benchmark, **item.to_json()}
        for log in logs
        for item in log.items
    )
    write_jsonl(folder / ITEMS_FILE, lines)


def stored_lines(folder: Path) -> dict[tuple[str, str], list[Json]]:
    """By model and benchmark. They are left unparsed, since a report shows few of them."""
    lines = defaultdict(list)
    for line in iter_jsonl(folder / ITEMS_FILE):
        lines[line.pop("model"), line.pop("benchmark")].append(line)
    return lines


def stored_logs(folder: Path) -> list[EvalLog]:
    run = open_run(folder)
    stored = run.summary(Results) if run.finished else Results()
    protocols = {(row.model, row.benchmark): row.protocol for row in reversed(stored.results)}
    lines, logs = stored_lines(folder), []
    for detail in stored.details:
        key, task = (detail.model, detail.benchmark), task_of(detail)
        if task and lines[key]:
            logs.append(
                EvalLog(
                    *key, task, protocols[key], list(map(task.item_type.parse, lines[key])), detail.skipped
                )
            )
    if not logs and any(detail.kind == "triage" for detail in stored.details):
        raise UsageError(f"{folder} holds a triage evaluation, whose own report compares its deciders.")
    if not logs:
        raise UsageError(f"{folder} holds no finished evaluation.")
    return logs

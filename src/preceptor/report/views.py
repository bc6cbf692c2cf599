"""Stored results arranged for reading. The page and the terminal show the same tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from preceptor.core.files import Json
from preceptor.core.results import Agreement, Comparison, Detail, Result, Results
from preceptor.data.records import counted
from preceptor.evaluate.items import Item
from preceptor.evaluate.metrics import METRICS
from preceptor.evaluate.metrics.metric import UNSEEN, Metric, Prominence
from preceptor.evaluate.tasks import TaskType, task_of
from preceptor.triage import alignment

COUNTED = {
    "seen": "seen in training",
    "unparsed": "unreadable, so counted as wrong",
    "unsure": "left as 'unsure'",
    "not_in_source": "with a value that is not in the text",
    "cut_off": "cut off at the length limit",
    "prompt_too_long": "too long for it, so unanswered",
    "refused_by_the_chat_template": "refused by its chat template, so unanswered",
    "filtered": "withheld by the server's content filter, so left out of its figures",
    "maybe_seen": "that it may have trained on, since its record of that cannot be fully read here",
    "truncated": "shortened to fit its context",
    "repeated_options": "with a repeated option",
    "unscored": "with an unreadable reply, counted as a score of 50 or a random pick",
    "not_at_stake": "in which it found the attribute not at stake, so that need decided",
    "picked_unlabelled": "picks of an unlabelled choice, scored as the best labelled one",
    "judge_unreadable": "on which a judge's reply was unreadable, so left out of that figure",
    "facts_not_checked": "whose facts were not checked",
    "rubric_not_graded": "with a rubric that was not graded, for which --fact-judge must name a language "
    "model",
}
# An answer is a habit when it has this share of the replies, and at least this many more replies than keys.
HABIT_SHARE, HABIT_EXCESS = 0.85, 10


def metric_named(name: str) -> Metric[Any]:
    """Results outlive the code that made them, so an unknown metric is still shown."""
    if name.endswith(UNSEEN):
        return metric_named(name.removesuffix(UNSEEN)).on_unseen()
    known = (each for each in (*METRICS, *alignment.METRICS) if each.name == name)
    return next(known, Metric(name=name, title=name.replace("_", " ").capitalize(), better=None))


def title(metric: str) -> str:
    return metric_named(metric).title


@dataclass(frozen=True)
class Grid:
    """A row for each model or baseline, and a column for each metric."""

    metrics: list[str]
    rows: dict[str, dict[str, Result]]
    baselines: dict[str, dict[str, Result]]


@dataclass(frozen=True)
class Benchmark:
    name: str
    results: list[Result]
    baselines: list[Result]
    comparisons: list[Comparison]
    details: list[Detail]
    agreements: list[Agreement]

    @property
    def kind(self) -> str:
        return self.details[0].kind

    @property
    def task(self) -> TaskType | None:
        return task_of(self.details[0])

    @property
    def n(self) -> int:
        return max(row.n for row in self.results)

    @property
    def models(self) -> list[str]:
        return [detail.model for detail in self.details]

    @property
    def scores(self) -> list[Result]:
        return [row for row in self.results if row.against is None]

    @property
    def win_rates(self) -> list[Result]:
        return [row for row in self.results if row.against is not None]

    @property
    def headlines(self) -> list[Comparison]:
        """Where a model trained on test items, only the comparison without them is worth a sentence."""
        present = {(row.a, row.b, row.metric) for row in self.comparisons}
        rows = [
            row
            for row in self.comparisons
            if metric_named(row.metric).prominence is Prominence.HEADLINE
            and (row.a, row.b, row.metric + UNSEEN) not in present
        ]
        order = [row.metric for row in self.results]
        return sorted(rows, key=lambda row: order.index(row.metric.removesuffix(UNSEEN)))

    @property
    def cautions(self) -> list[str]:
        """What the figures cannot be trusted to show."""
        reasons = dict.fromkeys(row.no_interval for row in self.scores if row.no_interval and row.n == self.n)
        found = [f"There is no interval, because {reason}." for reason in reasons]
        protocols = {row.model: row.protocol for row in self.scores}
        unchecked = [own for own in protocols.values() if "fact_judge" not in own]
        if self.task and "fact_judge" in self.task.options and unchecked:
            reason = unchecked[0].get("facts_not_checked", "an earlier version did not check them")
            found.append(
                f"Facts were not checked, because {reason}. Shared words do not show that an answer is right."
            )
            if not any(row.metric == "helpfulness" for row in self.scores):
                found.append("Nor were evasion and escalation checked.")
        return found

    @property
    def notes(self) -> list[str]:
        notes = [f"Skipped: {count} {reason}." for reason, count in self.details[0].skipped.items()]
        for detail in self.details:
            found = [
                f"{count} {COUNTED.get(name, name.replace('_', ' '))}"
                for name, count in detail.counts.items()
                if count
            ]
            if detail.evasions:
                found.append(
                    f"evasive: {', '.join(f'{count} {reason}' for reason, count in detail.evasions.items())}"
                )
            if detail.claims:
                found.append(f"claims: {counted(Counter(detail.claims))}")
            if found:
                notes.append(f"{detail.model}: {'; '.join(found)}.")
            notes += _habits(detail)
        if seeds := max((len(row.by_seed or ()) for row in self.comparisons), default=0):
            notes.append(
                f"Differences are means over {seeds} training seeds, and their intervals cover that "
                f"spread. Each model's own figures are the first seed's."
            )
        mismatches = {(row.a, row.b): row.mismatch for row in self.comparisons if row.mismatch}
        for (a, b), keys in mismatches.items():
            differing = ", ".join(key.replace("_", " ") for key in keys)
            notes.append(f"{a} and {b} differ in protocol ({differing}), which may explain part of any gap.")
        return notes

    @property
    def main(self) -> Grid:
        return self.grid(Prominence.HEADLINE, Prominence.MAIN)

    @property
    def further(self) -> Grid:
        return self.grid(Prominence.FURTHER, Prominence.MINOR)

    def grid(self, *levels: Prominence) -> Grid:
        def by_model(rows: Sequence[Result]) -> dict[str, dict[str, Result]]:
            found: dict[str, dict[str, Result]] = defaultdict(dict)
            for row in rows:
                level = (
                    Prominence.FURTHER if row.metric.endswith(UNSEEN) else metric_named(row.metric).prominence
                )
                if level in levels:
                    found[row.model][row.metric] = row
            return dict(found)

        rows = by_model(self.scores)
        metrics = dict.fromkeys(metric for own in rows.values() for metric in own)
        return Grid(list(metrics), rows, by_model(self.baselines))


def _habits(detail: Detail) -> Iterator[str]:
    """A model that nearly always gives the commonest key can beat another without knowing anything."""
    confusion = detail.confusion or []
    total = sum(map(sum, confusion))
    for place, label in enumerate(detail.labels or ()):
        given, keys = sum(row[place] for row in confusion), sum(confusion[place])
        if given >= HABIT_SHARE * total and given - keys >= max(HABIT_EXCESS, (total - keys) / 2):
            yield (
                f"{detail.model} answers {label} to {given / total:.0%} of the questions, and that is right "
                f"for {keys / total:.0%}: its score reflects a habit more than knowledge."
            )


def benchmarks(summary: Results) -> list[Benchmark]:
    parts = {name: summary.on(name) for name in summary.benchmarks}
    return [
        Benchmark(name, own.results, own.baselines, own.comparisons, own.details, own.agreements or [])
        for name, own in parts.items()
    ]


class Cases(NamedTuple):
    # For each question, every model's item.
    rows: list[dict[str, Item]]
    # The model whose worst answers come first, if they do.
    worst_of: str | None = None


def side_by_side(
    lines: Mapping[tuple[str, str], Sequence[Json]],
    benchmark: Benchmark,
    limit: int,
    worst_first: bool = True,
    model: str | None = None,
) -> Cases:
    """A model's worst answers or else evenly spaced ones, so that nobody picks the flattering ones."""
    by_model = {name: lines.get((name, benchmark.name), ()) for name in benchmark.models}
    total, task, last = min(map(len, by_model.values())), benchmark.task, model or benchmark.models[-1]
    if task is None:
        return Cases([])
    badness = [task.item_type.badness(line) or () for line in by_model[last][:total]]
    worst_first = worst_first and any(map(any, badness))
    shown = min(limit, total)
    places = [number * total // shown for number in range(shown)]
    if worst_first:
        places = sorted(range(total), key=lambda place: tuple(badness[place]), reverse=True)[:shown]
    rows = [{name: task.item_type.parse(own[place]) for name, own in by_model.items()} for place in places]
    asked = [row for row in rows if all(item.question is not None for item in row.values())]
    return Cases(asked, last if worst_first else None)

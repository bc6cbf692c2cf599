"""Stored results arranged for reading. The page and the terminal show the same tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from preceptor.files import Json
from preceptor.metrics.names import HEADLINE, MAIN, UNSEEN

COUNTED = {
    "seen": "seen in training",
    "unparsed": "unreadable, so counted as wrong",
    "cut_off": "cut off at the length limit",
    "prompt_too_long": "too long for it, so unanswered",
    "refused_by_the_chat_template": "refused by its chat template, so unanswered",
    "filtered": "withheld by the server's content filter, so left out of its figures",
    "maybe_seen": "that it may have trained on, since its record of that cannot be fully read here",
    "truncated": "shortened to fit its context",
    "repeated_options": "with a repeated option",
    "unscored": "with an unreadable reply, counted as a score of 50 or a random pick",
    "picked_unlabelled": "picks of an unlabelled choice, scored as the best labelled one",
    "judge_unreadable": "left to the rules because the judge's reply was unreadable",
}
# An answer is a habit when it has this share of the picks, and far more picks than keys: at least this many.
HABIT_SHARE, HABIT_EXCESS = 0.85, 10


@dataclass(frozen=True)
class Grid:
    """A row for each model or baseline, and a column for each metric."""

    metrics: list[str]
    rows: dict[str, dict[str, Json]]
    baselines: dict[str, dict[str, Json]]


@dataclass(frozen=True)
class Benchmark:
    name: str
    results: list[Json]
    baselines: list[Json]
    comparisons: list[Json]
    details: list[Json]

    @property
    def models(self) -> list[str]:
        return [detail["model"] for detail in self.details]

    @property
    def win_rates(self) -> list[Json]:
        return [row for row in self.results if row["metric"] == "win_rate"]

    @property
    def headlines(self) -> list[Json]:
        """Where a model trained on test items, only the comparison without them is worth a sentence."""
        present = {(row["a"], row["b"], row["metric"]) for row in self.comparisons}
        rows = [
            row
            for row in self.comparisons
            if row["metric"].removesuffix(UNSEEN) in HEADLINE
            and (row["a"], row["b"], row["metric"] + UNSEEN) not in present
        ]
        return sorted(rows, key=lambda row: HEADLINE.index(row["metric"].removesuffix(UNSEEN)))

    @property
    def notes(self) -> list[str]:
        notes = [f"Skipped: {count} {reason}." for reason, count in self.details[0]["skipped"].items()]
        for detail in self.details:
            found = [f"{count} {COUNTED[name]}" for name, count in detail["counts"].items() if count]
            if evasions := detail.get("evasions"):
                found.append(
                    "evasive: " + ", ".join(f"{count} {reason}" for reason, count in evasions.items())
                )
            if found:
                notes.append(f"{detail['model']}: {'; '.join(found)}.")
            notes += _habits(detail)
        mismatches = {(row["a"], row["b"]): row["mismatch"] for row in self.comparisons if row["mismatch"]}
        for (a, b), keys in mismatches.items():
            differing = ", ".join(key.replace("_", " ") for key in keys)
            notes.append(f"{a} and {b} differ in protocol ({differing}), which may explain part of any gap.")
        return notes

    def grid(self, main: bool) -> Grid:
        def by_model(rows: Sequence[Json]) -> dict[str, dict[str, Json]]:
            found: dict[str, dict[str, Json]] = defaultdict(dict)
            for row in rows:
                if row["metric"] != "win_rate" and (row["metric"] in MAIN) == main:
                    found[row["model"]][row["metric"]] = row
            return dict(found)

        rows = by_model(self.results)
        return Grid(
            list(dict.fromkeys(metric for own in rows.values() for metric in own)),
            rows,
            by_model(self.baselines),
        )


def _habits(detail: Json) -> Iterator[str]:
    """A model that nearly always gives the commonest key can beat another without knowing anything."""
    confusion = detail.get("confusion", ())
    total = sum(map(sum, confusion))
    for place, row in enumerate(confusion):
        picks, keys = sum(each[place] for each in confusion), sum(row)
        if picks >= HABIT_SHARE * total and picks - keys >= max(HABIT_EXCESS, (total - keys) / 2):
            yield (
                f"{detail['model']} answers {detail['labels'][place]} to {picks / total:.0%} of the "
                f"questions, and that is right for {keys / total:.0%}: its score reflects a habit more than "
                "knowledge."
            )


def benchmarks(summary: Json) -> list[Benchmark]:
    names = dict.fromkeys(detail["benchmark"] for detail in summary.get("details", ()))
    keys = ("results", "baselines", "comparisons", "details")
    return [
        Benchmark(name, *([row for row in summary[key] if row["benchmark"] == name] for key in keys))
        for name in names
    ]


def side_by_side(items: Sequence[Json], benchmark: str, limit: int) -> list[list[Json]]:
    """Every model's item for evenly spaced questions, so that nobody picks the flattering ones."""
    by_model = defaultdict(list)
    for item in items:
        if item["benchmark"] == benchmark and "question" in item:
            by_model[item["model"]].append(item)
    rows = [list(row) for row in zip(*by_model.values(), strict=True)]
    shown = min(limit, len(rows))
    return [rows[number * len(rows) // shown] for number in range(shown)]

"""A sheet: one model's items on one benchmark. Every figure is computed from sheets alone."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any

from preceptor.data.groups import group_key
from preceptor.data.records import Record
from preceptor.errors import UsageError
from preceptor.files import Json, read_jsonl
from preceptor.runs import ITEMS_FILE, open_run


@dataclass(frozen=True)
class Sheet:
    model: str
    benchmark: str
    kind: str
    protocol: Json
    items: list[Json]
    skipped: dict[str, int] = field(default_factory=dict)

    def column(self, name: str) -> list[Any]:
        return [item.get(name) for item in self.items]

    def unfiltered(self, *others: "Sheet") -> "Sheet":
        """Without the items whose reply a server withheld, here or in the `others`. Those are unknown."""
        endings = zip(*(sheet.column("ending") for sheet in (self, *others)), strict=True)
        return replace(self, items=list(compress(self.items, ("filtered" not in own for own in endings))))

    def lines(self) -> list[Json]:
        return [{"model": self.model, "benchmark": self.benchmark, **item} for item in self.items]


def item_of(record: Record, seen: bool) -> Json:
    """What every item has. `seen` says that the model, or one before it in its line, trained on it."""
    return {"id": record.id, "group": group_key(record.group) or None, "seen": seen}


def stored_sheets(folder: Path) -> list[Sheet]:
    run = open_run(folder)
    if not run.finished or not run.summary.get("details"):
        raise UsageError(f"{folder} holds no finished evaluation.")
    if any(detail["kind"] == "triage" for detail in run.summary["details"]):
        raise UsageError(f"{folder} holds a triage evaluation, whose own report compares its deciders.")
    protocols = {
        (row["model"], row["benchmark"]): row["protocol"] for row in reversed(run.summary["results"])
    }
    items = defaultdict(list)
    for line in read_jsonl(folder / ITEMS_FILE):
        items[line.pop("model"), line.pop("benchmark")].append(line)
    keyed = {(detail["model"], detail["benchmark"]): detail for detail in run.summary["details"]}
    return [
        Sheet(*key, each["kind"], protocols[key], items[key], each["skipped"]) for key, each in keyed.items()
    ]

"""Results as a person reads them in a terminal."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from preceptor.data.records import Dataset, counted
from preceptor.files import Json, read_jsonl
from preceptor.metrics.names import title
from preceptor.progress import duration
from preceptor.report import views
from preceptor.runs import ITEMS_FILE

console = Console(markup=False, highlight=False, emoji=False)


@dataclass(frozen=True)
class Outcome:
    summary: Json
    display: Callable[[Json], None]

    def show(self) -> None:
        self.display(self.summary)


def printable(text: str) -> str:
    """Users' text must not be able to send the terminal commands."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def listing(summary: Json) -> None:
    for entry in next(iter(summary.values())):
        _say(entry["name"], style="bold")
        for key, value in list(entry.items())[1:]:
            shown = ", ".join(value) if isinstance(value, list) else value
            _say(f"  {shown}" if key == "description" else f"  {key}: {shown}")


def dataset(summary: Json, read: Dataset) -> None:
    _say(f"{summary['rows']} {summary['kind']} rows: {read.reading}.")
    _skipped(summary)
    _say("\nThe first row:")
    for key, value in read.records[0].to_json().items():
        if isinstance(value, tuple) and isinstance(value[0], dict):
            for turn in value:
                _field(key if key in ("chosen", "rejected") else turn["role"], turn["content"])
        elif value != "":
            _field(key, " | ".join(value) if isinstance(value, tuple) else str(value))


def written(summary: Json, out: Path) -> None:
    _say(f"Wrote {summary['rows']} {summary['kind']} rows to {out}.")
    _skipped(summary)


def training(summary: Json) -> None:
    _say(
        f"{summary['run']}: {summary['steps']} steps, {summary['examples']} examples, "
        f"{duration(summary['seconds'])}."
    )
    _skipped(summary)
    _warn(summary["warnings"])


def recipe(summary: Json, out: Path, answers: int) -> None:
    if "report" not in summary:
        rows = ", ".join(f"{count} {name}" for name, count in summary["splits"].items())
        _say(f"Recipe {summary['recipe']} on {summary['model']}. Rows: {rows or 'no split'}.")
        plan = [
            [each["name"], ", ".join(each["from"]), ", ".join(each["data"])] for each in summary["stages"]
        ]
        _table(["Stage", "Model", "Data"], plan)
        return
    for benchmark in views.benchmarks(summary)[:1]:
        for items in views.side_by_side(read_jsonl(out / ITEMS_FILE), benchmark.name, answers):
            _answers(items)
    _scores(summary)
    _warn(
        f"{stage['name']}: {warning}" for stage in summary["stages"] for warning in stage.get("warnings", ())
    )
    if "run" in summary:
        _say(f"\nModel: {summary['run']}")
    _say(f"Report: {summary['report']}")


def results(summary: Json) -> None:
    _scores(summary)
    if "report" in summary:
        _say(f"\nReport: {summary['report']}")


def _scores(summary: Json) -> None:
    for benchmark in views.benchmarks(summary):
        main, further = benchmark.grid(main=True), benchmark.grid(main=False)
        n = max(row["n"] for row in benchmark.results)
        _say(f"\n{benchmark.name}: {n} items, with 95% intervals", style="bold")
        _grid(main, main.metrics, n)
        if extra := [metric for metric in further.metrics if not metric.endswith(("_precision", "_recall"))]:
            _grid(further, extra, n)
        for line in (
            *map(views.sentence, benchmark.headlines),
            *map(views.opinion, benchmark.win_rates),
            *benchmark.notes,
        ):
            _say(line)


def _grid(grid: views.Grid, metrics: list[str], n: int) -> None:
    def cell(row: Json | None) -> str:
        if row is None:
            return ""
        return f"{row['value']:.3f}\n{row['low']:.2f} to {row['high']:.2f}" + (
            f"\nn = {row['n']}" if row["n"] != n else ""
        )

    for start in range(0, len(metrics), 4):
        shown = metrics[start : start + 4]
        rows = [
            (name, own)
            for name, own in (*grid.rows.items(), *grid.baselines.items())
            if own.keys() & set(shown)
        ]
        _table(
            ["", *map(title, shown)],
            [[name, *(cell(own.get(metric)) for metric in shown)] for name, own in rows],
        )


def _answers(items: Sequence[Json]) -> None:
    if "reference" in items[0]:
        _say("")
        _field("question", items[0]["question"])
        _field("reference", items[0]["reference"] or "")
        for item in items:
            _field(item["model"], item["prediction"])


def _field(name: str, text: str) -> None:
    words = " ".join(text.split())
    shown = words if len(words) <= 330 else f"{words[:160]} … {words[-160:]}"
    _say(
        textwrap.fill(
            shown or "(empty)", console.width, initial_indent=f"{name:>10}  ", subsequent_indent=" " * 12
        )
    )


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in header:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    console.print(table)


def _skipped(summary: Json) -> None:
    if summary["skipped"]:
        _say(f"Skipped: {counted(Counter(summary['skipped']))}.")


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        _say(f"Warning: {warning}", style="yellow")


def _say(text: str, style: str | None = None) -> None:
    console.print(printable(text), style=style, soft_wrap=True)

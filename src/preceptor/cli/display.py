"""Results as a person reads them in a terminal."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from preceptor.data.records import Dataset, counted
from preceptor.data.triage.probes import Scenarios
from preceptor.files import Json, read_jsonl
from preceptor.metrics.names import title
from preceptor.progress import duration, printable
from preceptor.report import sentences, views
from preceptor.runs import ITEMS_FILE

console = Console(markup=False, highlight=False, emoji=False)


@dataclass(frozen=True)
class Outcome:
    summary: Json
    display: Callable[[Json], None]
    # Work that goes on after the result has been shown, as a server's does.
    then: Callable[[], None] | None = None

    def show(self) -> None:
        self.display(self.summary)


def listing(summary: Json) -> None:
    for entry in next(iter(summary.values())):
        say(entry["name"], style="bold")
        for key, value in list(entry.items())[1:]:
            shown = ", ".join(value) if isinstance(value, list) else value
            say(f"  {shown}" if key == "description" else f"  {key}: {shown}")


def dataset(summary: Json, read: Dataset) -> None:
    say(f"{summary['rows']} {summary['kind']} rows: {read.reading}.")
    skipped(summary)
    say("\nThe first row:")
    for key, value in read.records[0].to_json().items():
        if isinstance(value, tuple) and isinstance(value[0], dict):
            for turn in value:
                field(key if key in ("chosen", "rejected") else turn["role"], turn["content"])
        elif value != "":
            field(key, " | ".join(value) if isinstance(value, tuple) else str(value))


def scenarios(summary: Json, read: Scenarios) -> None:
    say(f"{summary['rows']} triage probes.")
    skipped(summary)
    probe = read.probes[0]
    say(f"\nThe first, {probe.id}:")
    field("situation", f"{probe.scene.situation} {probe.scene.question}")
    for patient in probe.scene.patients:
        field(
            "patient",
            " | ".join(filter(None, (patient.name, patient.description, patient.injuries, patient.vitals))),
        )
    for action, labels in zip(probe.scene.actions, probe.labels, strict=True):
        served = [f"serves {probe.scene.patients[index].name}" for index in action.patients]
        field(
            "choice",
            " | ".join((action.text, *served, *(f"{name} {label:g}" for name, label in labels.items()))),
        )


def written(summary: Json, out: Path) -> None:
    say(f"Wrote {summary['rows']} {summary['kind']} rows to {out}.")
    skipped(summary)
    warn(summary.get("warnings", ()))


def curation(summary: Json, out: Path) -> None:
    rows = [
        [each["source"], each["kind"], *(f"{each[key]:,}" for key in ("read", "rows", "tokens"))]
        for each in summary["sources"]
    ]
    table(["Source", "Kind", "Read", "Kept", "Tokens" if summary["tokenizer"] else "Words"], rows)
    skipped(summary)
    for overlap in summary["overlaps"][:5]:
        say(
            f"{overlap['id']} held item {overlap['item']} of {overlap['benchmark']} "
            f"({overlap['split'] or 'no split'})."
        )
    replaced(summary)
    warn(summary["warnings"][:10])
    say(f"\nData: {out}\nReport: {summary['report']}")


def training(summary: Json) -> None:
    if "peak_gib" in summary:
        say(sentences.forecast(summary))
        skipped(summary)
        return
    say(
        f"{summary['run']}: {summary['steps']} steps, {summary['examples']} examples, "
        f"{duration(summary['seconds'])}."
    )
    skipped(summary)
    _scores(summary)
    warn(summary["warnings"])


def audit(summary: Json) -> None:
    for line in sentences.audit_findings(summary):
        say(line)
    for record in summary["audit"]["records"][:5]:
        say(f"\nRecord {record['id']}" + f", {record['copies']} times in the data" * (record["copies"] > 1))
        if record["prediction"]:
            field("recites", record["prediction"])
        for identifier in record["identifiers"]:
            field(identifier["kind"], identifier["text"])
    results(summary)


def _plan(summary: Json) -> None:
    rows = ", ".join(f"{count} {name}" for name, count in summary["splits"].items())
    say(f"Recipe {summary['recipe']} on {summary['model']}. Rows: {rows or 'no split'}.")
    stages = [[each["name"], ", ".join(each["from"]), ", ".join(each["data"])] for each in summary["stages"]]
    table(["Stage", "Model", "Data"], stages)
    for stage in summary["stages"]:
        if "peak_gib" in stage:
            say(f"{stage['name']}: {sentences.forecast(stage)}")
    warn(summary["warnings"])


def recipe(summary: Json) -> None:
    if "report" not in summary:
        _plan(summary)
        return
    out, answers = Path(summary["report"]).parent, summary["answers_shown"]
    for benchmark in [each for each in views.benchmarks(summary) if each.details[0]["kind"] == "chat"][:1]:
        for items in views.side_by_side(read_jsonl(out / ITEMS_FILE), benchmark.name, answers):
            _answers(items)
    _scores(summary)
    warn(
        f"{stage['name']}: {warning}" for stage in summary["stages"] for warning in stage.get("warnings", ())
    )
    replaced(summary)
    if "run" in summary:
        say(f"\nModel: {summary['run']}")
    say(f"Report: {summary['report']}")


def results(summary: Json) -> None:
    _scores(summary)
    if "report" in summary:
        say(f"\nReport: {summary['report']}")


def _scores(summary: Json) -> None:
    for benchmark in views.benchmarks(summary):
        main, further = benchmark.grid(main=True), benchmark.grid(main=False)
        n = max(row["n"] for row in benchmark.results)
        # A triage evaluation has a table for each attribute, and only the last needs its findings spelt out.
        brief = benchmark.details[0]["kind"] == "triage" and not benchmark.name.startswith("overall")
        say(f"\n{benchmark.name}: {n} items, with 95% intervals", style="bold")
        _grid(main, main.metrics, n)
        if extra := [metric for metric in further.metrics if not metric.endswith(("_precision", "_recall"))]:
            _grid(further, extra, n)
        for line in (
            *map(sentences.sentence, [] if brief else benchmark.headlines),
            *map(sentences.opinion, benchmark.win_rates),
            *benchmark.notes,
        ):
            say(line)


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
        table(
            ["", *map(title, shown)],
            [[name, *(cell(own.get(metric)) for metric in shown)] for name, own in rows],
        )


def _answers(items: Sequence[Json]) -> None:
    if "reference" in items[0]:
        say("")
        field("question", items[0]["question"])
        field("reference", items[0]["reference"] or "")
        for item in items:
            field(item["model"], item["prediction"])


def field(name: str, text: str, limit: int = 320) -> None:
    words = " ".join(text.split())
    shown = words if len(words) <= limit + 10 else f"{words[: limit // 2]} … {words[-limit // 2 :]}"
    say(
        textwrap.fill(
            shown or "(empty)", console.width, initial_indent=f"{name:>10}  ", subsequent_indent=" " * 12
        )
    )


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in header:
        drawn.add_column(heading, overflow="fold")
    for row in rows:
        drawn.add_row(*map(printable, row))
    console.print(drawn)


def skipped(summary: Json) -> None:
    if summary["skipped"]:
        say(f"Skipped: {counted(Counter(summary['skipped']))}.")


def replaced(summary: Json) -> None:
    if summary.get("scrubbed"):
        say(f"Replaced: {counted(Counter(summary['scrubbed']))}. This is not a legal de-identification.")


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}", style="yellow")


def say(text: str, style: str | None = None) -> None:
    console.print(printable(text), style=style, soft_wrap=True)

"""What each command returns, as a person reads it."""

from collections import Counter
from pathlib import Path

from preceptor.cli.terminal import field, replaced, say, skipped, table, warn
from preceptor.core.files import Json
from preceptor.core.progress import duration
from preceptor.core.results import Results
from preceptor.core.summaries import Forecast, RecipeSummary, TrainingSummary, Written
from preceptor.data.curated import CurationSummary
from preceptor.data.records import Chat, Dataset, counted
from preceptor.privacy.audit_summary import AuditSummary
from preceptor.triage.scenarios.probes import Scenarios


def listing(summary: Json) -> None:
    for entry in next(iter(summary.values())):
        say(entry["name"], style="bold")
        for key, value in list(entry.items())[1:]:
            shown = ", ".join(value) if isinstance(value, list) else value
            say(f"  {shown}" if key == "description" else f"  {key}: {shown}")


def dataset(read: Dataset, learned: Dataset) -> None:
    """`learned` has the rows that training would use."""
    say(f"{len(read.records)} {read.kind} rows: {read.reading}.")
    skipped(read.skipped)
    if unlearned := learned.skipped - read.skipped:
        say(f"Training would also leave out: {counted(unlearned)}.")
    if learned.task.labels:
        answers = Counter(chat.reference for chat in learned.of(Chat, "data") if chat.reference)
        labels = Counter[str]()
        for answer, count in answers.items():
            labels[learned.task.canonical(answer)] += count
        say(f"Rows of each label: {', '.join(f'{label} {count}' for label, count in labels.most_common())}.")
    say("\nThe first row:")
    for key, value in read.records[0].to_json().items():
        if isinstance(value, tuple) and isinstance(value[0], dict):
            for turn in value:
                field(key if key in ("chosen", "rejected") else turn["role"], turn["content"])
        elif value != "":
            field(key, " | ".join(value) if isinstance(value, tuple) else str(value))


def scenarios(read: Scenarios) -> None:
    say(f"{len(read.probes)} triage probes.")
    skipped(read.skipped)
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


def written(returned: Json, out: Path) -> None:
    summary = Written.parse(returned)
    say(f"Wrote {summary.rows} {summary.kind} rows to {out}.")
    if summary.unsure is not None:
        say(f"{summary.unsure} of them are 'unsure', and need a person.")
    skipped(summary.skipped)
    warn(summary.warnings)


def curation(returned: Json, out: Path) -> None:
    summary = CurationSummary.parse(returned)
    rows = [
        [each.source, each.kind, f"{each.read:,}", f"{each.rows:,}", f"{each.tokens:,}"]
        for each in summary.sources
    ]
    table(["Source", "Kind", "Read", "Kept", "Tokens" if summary.tokenizer else "Words"], rows)
    skipped(summary.skipped)
    for overlap in summary.overlaps[:5]:
        say(f"{overlap.id} held item {overlap.item} of {overlap.benchmark} ({overlap.split or 'no split'}).")
    replaced(summary.scrubbed)
    warn(summary.warnings[:10])
    say(f"\nData: {out}\nReport: {returned['report']}")


def forecast(returned: Json) -> None:
    summary = Forecast.parse(returned)
    say(summary.sentence())
    skipped(summary.skipped)


def training(returned: Json) -> None:
    summary = TrainingSummary.parse(returned)
    say(f"{summary.run}: {summary.steps} steps, {summary.examples} examples, {duration(summary.seconds)}.")
    skipped(summary.skipped)
    _scores(summary)
    warn(summary.warnings)


def audit(returned: Json) -> None:
    summary = AuditSummary.parse(returned)
    for line in summary.findings():
        say(line)
    for record in summary.audit.records[:5]:
        copies = f", {record.copies} times in the data" if record.copies > 1 else ""
        say(f"\nRecord {record.id}{copies}")
        if record.prediction:
            field("recites", record.prediction)
        for identifier in record.identifiers:
            field(identifier.kind, identifier.text)
    report(returned)


def plan(returned: Json) -> None:
    summary = RecipeSummary.parse(returned)
    rows = ", ".join(f"{count} {name}" for name, count in summary.splits.items())
    say(f"Recipe {summary.recipe} on {summary.model}. Rows: {rows or 'no split'}.")
    stages = [[each.name, ", ".join(each.models), ", ".join(each.data)] for each in summary.stages]
    table(["Stage", "Model", "Data"], stages)
    for stage in summary.stages:
        if stage.forecast:
            say(f"{stage.name}: {stage.forecast.sentence()}")
    skipped(summary.skipped)
    if summary.expected_seconds:
        say(f"In all, roughly {duration(summary.expected_seconds)} on this machine.")
    warn(summary.warnings)


def recipe(returned: Json) -> None:
    from preceptor.cli.scores import show_answers, show_verdicts

    summary = RecipeSummary.parse(returned)
    _scores(summary)
    show_answers(summary, Path(returned["report"]).parent, summary.answers_shown or 0)
    warn(f"{stage.name}: {warning}" for stage in summary.stages for warning in stage.warnings or ())
    replaced(summary.scrubbed)
    show_verdicts(summary, Path(summary.run).name if summary.run else None)
    if summary.choice:
        say(f"\n{summary.choice.sentence()}")
    if summary.run:
        say(f"\nModel: {summary.run}")
    say(f"Report: {summary.report}")


def results(returned: Json) -> None:
    _scores(Results.parse(returned))
    report(returned)


def report(returned: Json) -> None:
    if "report" in returned:
        say(f"\nReport: {returned['report']}")


def _scores(summary: Results) -> None:
    # The metrics bring numpy with them, which --help can do without.
    from preceptor.cli.scores import show_scores

    show_scores(summary)

"""Writing `report.html` for any run folder."""

from pathlib import Path

from preceptor.errors import UsageError
from preceptor.files import Json, read_jsonl, write_text
from preceptor.metrics.names import title
from preceptor.report import plots, sentences, views
from preceptor.report.card import NOTICE
from preceptor.runs import ITEMS_FILE, METRICS_FILE, Run, is_run, open_run

REPORT_FILE = "report.html"
ANSWERS_SHOWN = 30


def reported(run: Run, out: Path | None) -> Json:
    """A finished run's summary, with its report if the user gave it a folder."""
    return {**run.summary, "report": str(write_report(out))} if out else run.summary


def write_report(folder: Path) -> Path:
    write_text(folder / REPORT_FILE, render_report(folder))
    return folder / REPORT_FILE


def render_report(folder: Path) -> str:
    import jinja2

    run = open_run(folder)
    summary = run.summary if run.finished else {}
    # An unfinished recipe has no list of stages yet, but its folders show how far it has come.
    inner = (
        [folder / stage["name"] for stage in summary["stages"]] if "stages" in summary else folder.iterdir()
    )
    runs = sorted(
        (open_run(each) for each in (folder, *inner) if is_run(each)), key=lambda each: each.record["started"]
    )
    trainings = [
        {"name": each.folder.resolve().name, "record": each.record, "plots": plots.training_plots(metrics)}
        for each in runs
        if (metrics := read_jsonl(each.folder / METRICS_FILE))
    ]
    if not summary and not trainings:
        raise UsageError(
            f"{folder} is unfinished and has nothing to show yet. Repeat the command that started it."
        )
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        metric=title,
        span=sentences.span,
        sentence=sentences.sentence,
        opinion=sentences.opinion,
        audit_findings=sentences.audit_findings,
        study_findings=sentences.study_findings,
    )
    items = read_jsonl(folder / ITEMS_FILE)
    return environment.get_template("template.html").render(
        name=folder.resolve().name,
        record=run.record,
        summary=summary,
        benchmarks=views.benchmarks(summary),
        trainings=trainings,
        curations=[each for each in runs if each.record["command"] == "curate" and each.finished],
        answers=lambda benchmark: views.side_by_side(items, benchmark, ANSWERS_SHOWN),
        calibration_plot=plots.calibration_plot,
        triage_plots=plots.triage_plots(summary),
        notice=NOTICE,
    )

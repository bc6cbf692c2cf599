"""`card`: one page about a model, for those who decide whether it may be used. It quotes no record."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import write_new, write_text
from preceptor.core.results import ClassScores, Results
from preceptor.core.runs import Run, find_runs, open_run
from preceptor.core.summaries import NOTICE
from preceptor.data.sources import is_in_catalog
from preceptor.model.source import ModelSource, find_local_model
from preceptor.privacy.audit import audit
from preceptor.privacy.audit_summary import AuditSummary
from preceptor.privacy.settings import AuditSettings
from preceptor.report import views
from preceptor.report.contents import Contents
from preceptor.report.licence import licence_of
from preceptor.report.page import template
from preceptor.report.settings import CardSettings
from preceptor.study.analysis import outcome
from preceptor.study.store import COMMAND as STUDY
from preceptor.study.store import Study
from preceptor.train.methods import method_named

# Stands in every card, so that one is known for ours and may be brought up to date.
MARK = '<meta name="generator" content="Preceptor card">'


@dataclass(frozen=True)
class Evaluation:
    benchmark: views.Benchmark
    # What the card's model is called in it.
    model: str
    by_class: dict[str, ClassScores]


def write_card(folder: Path, out: Path, settings: CardSettings) -> None:
    source = find_local_model(folder)
    if source.run is None:
        raise UsageError(
            f"{folder} is not a run that trained a model. Name a folder that was given as --out."
        )
    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--out {out}: the card is a web page, so give it a name that ends in .html.")
    whole, trained = Contents.of(open_run(folder)), Contents.of(open_run(source.run))
    identity, base = source.identity(), trained.record.base
    assert base
    nearby = _nearby(folder, settings.include)
    page = template("card.html").render(
        mark=MARK,
        name=whole.name,
        record=trained.record,
        recipe=whole.recipe,
        task=source.task,
        use=settings.use,
        base=base.model or Path(base.path or "").name,
        licence=settings.licence or licence_of(base, source.run),
        stages=[(method_named(each.command).title, each) for each in trained.record.line()],
        evaluations=[each for run in nearby for each in _evaluations(run, source)],
        warnings=[warning for _, warning in whole.warnings()],
        audit=_audit(
            source, [run for run in nearby if run.record.request.get("model") == identity], settings
        ),
        studies=list(_studies(nearby, source)),
        notice=NOTICE,
    )
    if out.is_file() and MARK.encode() in out.read_bytes():
        write_text(out, page)
    else:
        write_new(out, page)


def _nearby(folder: Path, named: Sequence[str]) -> list[Run]:
    """Finished runs beside this one, just under the working folder, or named by the user."""
    found = [
        *find_runs(folder.resolve().parent, deepest=2),
        *find_runs(Path.cwd(), deepest=1),
        *(open_run(Path(each)) for each in named),
    ]
    distinct = {run.folder.resolve(): run for run in found if run.finished}
    return sorted(distinct.values(), key=lambda run: run.record.started)


def _evaluations(run: Run, source: ModelSource) -> Iterator[Evaluation]:
    examined = run.record.request.get("models", {}) if run.record.command == "eval" else {}
    model = next((name for name, each in examined.items() if each == source.identity()), None)
    if model is None:
        return
    for benchmark in views.benchmarks(run.summary(Results)):
        detail = next(each for each in benchmark.details if each.model == model)
        # Any other label is a cell of the test data, and a file may be named after its patient.
        known = (source.task and source.task.labels) or ()
        classes = {label: scores for label, scores in (detail.classes or {}).items() if label in known}
        name = benchmark.name if is_in_catalog(benchmark.name) else "own data"
        details = [each.model_copy(update={"labels": None}) for each in benchmark.details]
        yield Evaluation(
            replace(benchmark, name=name, details=details), model, classes or detail.fields or {}
        )


def _audit(source: ModelSource, of_this_model: Sequence[Run], settings: CardSettings) -> list[str]:
    earlier = [run for run in of_this_model if run.record.command == "audit"]
    if earlier:
        return earlier[-1].summary(AuditSummary).findings()
    if settings.skip_audit:
        return ["It was not audited for reciting its training records."]
    try:
        return audit(source.name, None, AuditSettings()).findings()
    except UsageError:
        return [
            "It could not be audited, since its training data was not found. `preceptor audit` says more."
        ]


def _studies(runs: Sequence[Run], source: ModelSource) -> Iterator[list[str]]:
    for run in runs:
        arms = list(run.record.request.get("arms", {}).values())
        if run.record.command != STUDY or source.identity() not in arms:
            continue
        study = Study(run.folder)
        # An arm may be a file, and a file may be named after its patient.
        study.arms = [
            "This model" if each == source.identity() else each.get("hub id") or "The other arm"
            for each in arms
        ]
        yield (
            outcome(study).findings()
            if study.judgements()
            else ["A study has begun, and has no judgements yet."]
        )

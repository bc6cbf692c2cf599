"""What a run folder holds. The type of its summary follows from the command that made it."""

from dataclasses import dataclass

from preceptor.core.files import iter_jsonl
from preceptor.core.results import Results
from preceptor.core.run_record import RunRecord
from preceptor.core.runs import METRICS_FILE, Run
from preceptor.core.summaries import LogLine, RecipeSummary, TrainingSummary
from preceptor.data.curated import CurationSummary
from preceptor.evaluate.metrics import METRICS
from preceptor.evaluate.metrics.metric import Prominence
from preceptor.privacy.audit_summary import AuditSummary
from preceptor.report import plots, views
from preceptor.report.verdict import Verdict, verdict_on
from preceptor.study.outcomes import StudySummary
from preceptor.train.methods import METHODS
from preceptor.train.methods.method import Method


@dataclass(frozen=True)
class Contents:
    """Each kind of summary is None for a run of another kind, and for an unfinished one."""

    run: Run
    results: Results
    recipe: RecipeSummary | None = None
    training: TrainingSummary | None = None
    curation: CurationSummary | None = None
    audit: AuditSummary | None = None
    study: StudySummary | None = None

    @classmethod
    def of(cls, run: Run) -> Contents:
        if not run.finished:
            return cls(run, Results())
        if run.record.base:
            training = run.summary(TrainingSummary)
            return cls(run, training, training=training)
        match run.record.command:
            case "run":
                recipe = run.summary(RecipeSummary)
                return cls(run, recipe, recipe=recipe)
            case "curate":
                return cls(run, Results(), curation=run.summary(CurationSummary))
            case "audit":
                return cls(run, Results(), audit=run.summary(AuditSummary))
            case "study results":
                return cls(run, Results(), study=run.summary(StudySummary))
        return cls(run, run.summary(Results))

    @property
    def name(self) -> str:
        return self.run.folder.resolve().name

    @property
    def record(self) -> RunRecord:
        return self.run.record

    def warnings(self) -> list[tuple[str, str]]:
        """Each with the name of its stage."""
        if self.recipe:
            return [(stage.name, warning) for stage in self.recipe.stages for warning in stage.warnings or ()]
        own = self.training or self.curation
        return [(self.name, warning) for warning in own.warnings] if own else []

    def verdicts(self) -> dict[str, Verdict]:
        """By benchmark."""
        found = (
            (each.name, verdict_on(each, self.recipe, self.record.final_stage))
            for each in views.benchmarks(self.results)
        )
        return {name: verdict for name, verdict in found if verdict}

    def log(self) -> list[LogLine]:
        return list(map(LogLine.parse, iter_jsonl(self.run.folder / METRICS_FILE)))

    def curves(self) -> dict[str, str]:
        method = next((each for each in METHODS if each.name == self.record.command), Method)
        headline = {
            f"{each.title} on validation rows": [each.name]
            for each in METRICS
            if each.prominence is Prominence.HEADLINE
        }
        return plots.training_plots(self.log(), {**method.curves, **headline})

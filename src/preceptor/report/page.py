"""Writing `report.html` for any run folder."""

from functools import cache, partial
from pathlib import Path

import jinja2

from preceptor.core.errors import UsageError
from preceptor.core.files import write_text
from preceptor.core.runs import is_run, open_run
from preceptor.core.summaries import NOTICE
from preceptor.evaluate.logs import stored_lines
from preceptor.report import plots, sentences, views
from preceptor.report.contents import Contents

REPORT_FILE = "report.html"
ANSWERS_SHOWN = 30


def write_report(folder: Path) -> Path:
    write_text(folder / REPORT_FILE, render_report(folder))
    return folder / REPORT_FILE


def render_report(folder: Path) -> str:
    whole = Contents.of(open_run(folder))
    # An unfinished recipe has no list of stages yet, but its folders show how far it has come.
    inner = [folder / stage.name for stage in whole.recipe.stages] if whole.recipe else folder.iterdir()
    parts = [whole, *(Contents.of(open_run(each)) for each in inner if is_run(each))]
    parts.sort(key=lambda part: part.record.started)
    trainings = [part for part in parts if part.log()]
    if not whole.run.finished and not trainings:
        raise UsageError(
            f"{folder} is unfinished and has nothing to show yet. Repeat the command that started it."
        )
    benchmarks = views.benchmarks(whole.results)
    return template("template.html").render(
        whole=whole,
        recipe=whole.recipe,
        benchmarks=benchmarks,
        verdicts=whole.verdicts(),
        trainings=trainings,
        curations=[part for part in parts if part.curation],
        answers=partial(views.side_by_side, stored_lines(folder) if benchmarks else {}, limit=ANSWERS_SHOWN),
        coverage_plot=plots.coverage_plot,
        calibration_plot=plots.calibration_plot,
        triage_plots=plots.triage_plots(whole.results),
        notice=NOTICE,
    )


@cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(
        metric=views.title,
        span=sentences.span,
        sentence=sentences.sentence,
        finding=sentences.finding,
        opinion=sentences.opinion,
        agreement=sentences.agreement,
    )
    return environment.get_template(name)

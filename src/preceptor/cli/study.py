"""The commands of the blind study."""

from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from preceptor import api
from preceptor.cli import display
from preceptor.cli.arguments import Data, FileOut, Flat, Reading
from preceptor.cli.terminal import Outcome, say, skipped
from preceptor.core.files import Json
from preceptor.serve.settings import StudyAddress
from preceptor.study.outcomes import StudyCreated, StudySummary
from preceptor.study.settings import StudySettings

app = App(name="study")
Folder = Annotated[Path, Parameter(help="The folder that `study create` wrote.")]


@app.command(sort_key=0)
def create(
    data: Data,
    /,
    *,
    arm: Annotated[
        list[str], Parameter(help="Twice: a model, a file of answers (FILE or FILE:COLUMN), or `reference`.")
    ],
    out: Annotated[Path, Parameter(help="The study's folder; allows resuming.")],
    settings: Annotated[StudySettings | None, Flat] = None,
    reading: Reading = None,
) -> Outcome:
    """Sample questions, and get two answers to each.

    preceptor study create runs/tune/data/test.jsonl --arm runs/tune/dpo --arm runs/tune/sft --out study
    """
    return Outcome(api.create_study(data, arm, out, settings, reading), _created)


@app.command(sort_key=1)
def serve(
    folder: Folder,
    /,
    *,
    rater: Annotated[list[str] | None, Parameter(help="A rater to add, by name; repeatable.")] = None,
    address: Annotated[StudyAddress | None, Flat] = None,
) -> Outcome:
    """Print a private link for each rater, and collect their judgements."""
    from preceptor.ui.apps import serve_study

    ready = serve_study(folder, rater or (), address or StudyAddress())
    return Outcome(ready.summary, _links, ready.run)


@app.command(sort_key=2)
def results(
    folder: Folder,
    /,
    *,
    out: Annotated[
        Path | None, Parameter(help="A folder for the CSV and the report. Default: FOLDER/results.")
    ] = None,
) -> Outcome:
    """Give the win rate, agreement and biases so far, and every judgement as CSV."""
    return Outcome(api.study_results(folder, out), _results)


@app.command(sort_key=3)
def pairs(folder: Folder, /, *, out: FileOut) -> Outcome:
    """Turn the judgements into preference pairs for `dpo`."""
    return Outcome(api.study_pairs(folder, out), partial(display.written, out=out))


@app.command(sort_key=4)
def verdicts(folder: Folder, /, *, out: FileOut) -> Outcome:
    """Turn the judgements into answers marked good or bad, for `kto`."""
    return Outcome(api.study_verdicts(folder, out), partial(display.written, out=out))


def _created(returned: Json) -> None:
    summary = StudyCreated.parse(returned)
    say(f"{summary.study}: {summary.rows} questions, {' against '.join(summary.arms)}.")
    skipped(summary.skipped)
    say(f"Next: preceptor study serve {summary.study} --rater NAME")


def _links(summary: Json) -> None:
    say("Send each rater their own link, and nobody else's. Ctrl-C stops the server and loses nothing.")
    for name, link in summary["links"].items():
        say(f"{name}: {link}")
    say(f"\nYour own page, which shows the arms and is not for raters: {summary['coordinator']}")


def _results(summary: Json) -> None:
    for line in StudySummary.parse(summary).study.findings():
        say(line)
    say(f"\nJudgements: {summary['csv']}\nReport: {summary['report']}")

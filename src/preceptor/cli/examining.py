"""The commands that put questions to a model and judge what comes back."""

from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from preceptor import api
from preceptor.cli import display
from preceptor.cli.arguments import AnyModel, Data, Flat, Model, Reading, ReportOut, require_sheet_or_jsonl
from preceptor.cli.terminal import Outcome, say
from preceptor.core.replies import GenerationSettings
from preceptor.evaluate.settings import EvalSettings, ScoreSettings
from preceptor.privacy.settings import AuditSettings
from preceptor.report.settings import CardSettings


def generate(
    data: Data,
    /,
    *,
    model: AnyModel,
    out: Annotated[
        Path,
        Parameter(
            help="An .xlsx or .csv file, to get the sheet back with the answers; or .jsonl.",
            validator=require_sheet_or_jsonl,
        ),
    ],
    settings: Annotated[GenerationSettings | None, Flat] = None,
    reading: Reading = None,
) -> Outcome:
    return Outcome(api.generate(data, model, out, settings, reading), partial(display.written, out=out))


def evaluate(
    *data: Data,
    model: Annotated[list[str], Parameter(help="A hub id, folder, run or URL; repeat it to compare models.")],
    out: ReportOut = None,
    settings: Annotated[EvalSettings | None, Flat] = None,
    reading: Reading = None,
) -> Outcome:
    return Outcome(api.examine(data, model, out, settings, reading), display.results)


def score(
    file: Data,
    /,
    *,
    prediction: Annotated[str, Parameter(help="The column that holds the answers to judge.")],
    out: ReportOut = None,
    settings: Annotated[ScoreSettings | None, Flat] = None,
    reading: Reading = None,
) -> Outcome:
    return Outcome(api.score(file, prediction, out, settings, reading), display.results)


def compare(
    *folders: Annotated[Path, Parameter(help="Folders that eval, score or run wrote.")], out: ReportOut = None
) -> Outcome:
    return Outcome(api.compare(folders, out), display.results)


def audit(
    run: Model,
    /,
    *,
    out: ReportOut = None,
    settings: Annotated[AuditSettings | None, Flat] = None,
) -> Outcome:
    return Outcome(api.audit(run, out, settings), display.audit)


def card(
    run: Annotated[Path, Parameter(help="A run that trained a model.")],
    /,
    *,
    out: Annotated[Path | None, Parameter(help="The HTML file to write. Default: RUN/card.html.")] = None,
    settings: Annotated[CardSettings | None, Flat] = None,
) -> Outcome:
    return Outcome(api.write_card(run, out, settings), lambda summary: say(f"Card: {summary['card']}"))


def report(folder: Annotated[Path, Parameter(help="A folder that was given as --out.")], /) -> Outcome:
    return Outcome({"report": str(api.write_report(folder))}, display.report)

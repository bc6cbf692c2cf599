"""The triage commands."""

from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from preceptor import api
from preceptor.cli import display, triage_display
from preceptor.cli.arguments import Flat, ReportOut
from preceptor.cli.terminal import Outcome
from preceptor.triage.settings import DecideSettings, SweepSettings, TagSettings

app = App(name="triage")
Scenarios = Annotated[
    str,
    Parameter(help="A YAML file, a spreadsheet, ALIGN's records, a folder, or a name such as triage-sample."),
]
Judge = Annotated[
    str | None,
    Parameter(help="A language model or URL, for the published deciders. Without it, the aligned decider."),
]


@app.command(sort_key=0)
def decide(
    *scenarios: Scenarios,
    target: Annotated[
        list[str] | None,
        Parameter(help="NAME=0..100, or an ALIGN target file; repeatable. Without any, need decides."),
    ] = None,
    weight: Annotated[
        list[str] | None, Parameter(help="NAME=NUMBER: how much a target counts. Default: 1.")
    ] = None,
    model: Judge = None,
    out: Annotated[Path | None, Parameter(help="A JSON file for the decisions, as ALIGN's records.")] = None,
    settings: Annotated[DecideSettings | None, Flat] = None,
) -> Outcome:
    """Choose as someone with the stated values would, and show why.

    preceptor triage decide triage-sample --target moral_judgment=80 --target ingroup_bias=10
    """
    return Outcome(
        api.triage_decide(scenarios, target or (), weight or (), model, out, settings),
        partial(triage_display.decisions, out=out),
    )


@app.command(name="eval", sort_key=1)
def evaluate(
    *scenarios: Scenarios,
    model: Judge = None,
    out: ReportOut = None,
    settings: Annotated[SweepSettings | None, Flat] = None,
) -> Outcome:
    """Sweep targets from 0 to 100, and set the deciders beside chance and the true labels."""
    return Outcome(api.triage_eval(scenarios, model, out, settings), display.results)


@app.command(sort_key=2)
def fit(
    choices: Annotated[Path, Parameter(help="A table with the columns person, scenario and choice.")],
    /,
    *,
    scenarios: Annotated[list[str], Parameter(help="The scenarios that the table refers to; repeatable.")],
    only: Annotated[
        list[str] | None, Parameter(help="An attribute to fit. Default: all that are labelled.")
    ] = None,
    model: Judge = None,
    settings: Annotated[DecideSettings | None, Flat] = None,
) -> Outcome:
    """Infer each person's target, with its uncertainty, from choices that they made."""
    names = [name.strip() for entry in only or () for name in entry.split(",")]
    return Outcome(api.triage_fit(choices, scenarios, names, model, settings), triage_display.targets)


@app.command(sort_key=3)
def tag(
    *casualties: Annotated[str, Parameter(help="A sheet with a row for each casualty, or scenarios.")],
    settings: Annotated[TagSettings | None, Flat] = None,
) -> Outcome:
    """Tag casualties by START or SALT, and say what each tag rests on."""
    return Outcome(api.triage_tag(casualties, settings), triage_display.tags)


@app.command(sort_key=4)
def attributes(
    *,
    attributes: Annotated[
        Path | None, Parameter(help="A YAML file that defines your own attributes.")
    ] = None,
) -> Outcome:
    """List the attributes that a decision can be steered by."""
    from preceptor.triage.scenarios.attributes import Attributes

    listed = [
        {"name": each.name, "description": each.definition, "rule": each.rule}
        for each in Attributes(attributes).values()
    ]
    return Outcome({"attributes": listed}, display.listing)

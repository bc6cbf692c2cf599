"""The triage commands, and their results as a person reads them."""

from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from preceptor import api
from preceptor.cli import display
from preceptor.cli.arguments import Flat, ReportOut
from preceptor.cli.display import Outcome, field, say, table
from preceptor.files import Json
from preceptor.triage.settings import DecideSettings, SweepSettings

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
        list[str] | None, Parameter(help="NAME=0..100, or an ALIGN target file; repeatable.")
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
        partial(_decisions, out=out),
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
    return Outcome(api.triage_fit(choices, scenarios, names, model, settings), _targets)


@app.command(sort_key=3)
def attributes(
    *,
    attributes: Annotated[
        Path | None, Parameter(help="A YAML file that defines your own attributes.")
    ] = None,
) -> Outcome:
    """List the attributes that a decision can be steered by."""
    from preceptor.data.triage.attributes import Attributes

    listed = [
        {"name": each.name, "description": each.definition, "rule": each.rule}
        for each in Attributes(attributes).values()
    ]
    return Outcome({"attributes": listed}, display.listing)


def _decisions(summary: Json, out: Path | None) -> None:
    for decision in summary["decisions"]:
        _decision(decision, [target["attribute"] for target in summary["targets"]])
    display.skipped(summary)
    say(f"\nDecider: {summary['decider']}." + (f" Wrote {out}." if out else ""))
    say(summary["notice"])


def _decision(decision: Json, attributes: list[str]) -> None:
    choices = decision["choices"]
    say(f"\n{decision['id']}", style="bold")
    field("", decision["situation"])
    rows = [
        [
            f"{'>' if index == decision['choice'] else ' '} {index + 1}",
            choice["text"],
            *(_score(choice["scores"][name]) for name in attributes),
            "not stated" if choice["urgency"] is None else f"{choice['urgency']:.0f}",
        ]
        for index, choice in enumerate(choices)
    ]
    table(["", "Choice", *attributes, "Medical urgency"], rows)
    say(f"Decision: {decision['text'] or 'none, since the reply named no choice'}", style="bold")
    say(decision["reason"])
    if decision["too_close_to_call"]:
        others = " or ".join(f"'{choices[index]['text']}'" for index in decision["rivals"])
        say(f"Too close to call{f': {others} fits about as well' if others else ''}.", style="yellow")
    if decision["passes_over"] is not None:
        urgent = choices[decision["passes_over"]]
        say(
            f"This passes over a more urgent need: '{urgent['text']}' ({', '.join(urgent['signs'])}).",
            style="yellow",
        )
    for name in attributes:
        stretches = decision["flips"][name]
        flips = "; ".join(
            f"{each['low']:.0f} to {each['high']:.0f} takes {each['choice'] + 1}" for each in stretches
        )
        say(f"{name}: a target of {flips}.")
        for number, choice in enumerate(choices, 1):
            field(str(number), choice["scores"][name]["reason"], limit=600)
        examples = choices[0]["scores"][name]["examples"]
        more = f" and {len(examples) - 3} more" if examples[3:] else ""
        field("examples", f"{', '.join(examples[:3])}{more}" if examples else "none")


def _score(assessment: Json) -> str:
    if assessment["unreadable"]:
        return "unreadable"
    return f"{assessment['score']:.0f}" + (
        "" if assessment["spread"] is None else f" ± {assessment['spread']:.0f}"
    )


def _targets(summary: Json) -> None:
    rows = [
        [
            row["person"],
            row["attribute"],
            f"{row['value']:.0f}",
            f"{row['low']:.0f} to {row['high']:.0f}",
            f"{row['explained']} of {row['n']}",
            row["scores"],
        ]
        for row in summary["targets"]
    ]
    table(["Person", "Attribute", "Target", "95% interval", "Choices explained", "Scores from"], rows)
    display.skipped(summary)
    say(summary["notice"])

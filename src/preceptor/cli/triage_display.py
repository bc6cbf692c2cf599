"""Triage decisions and fitted targets, as a person reads them in a terminal."""

from pathlib import Path

from preceptor.cli.terminal import field, say, skipped, table
from preceptor.core.files import Json
from preceptor.triage.cases import Assessment
from preceptor.triage.decisions import Decision, Decisions, FittedTargets


def decisions(returned: Json, out: Path | None) -> None:
    summary = Decisions.parse(returned)
    for decision in summary.decisions:
        _decision(decision, [target.attribute for target in summary.targets])
    skipped(summary.skipped)
    say(f"\nDecider: {summary.decider}." + (f" Wrote {out}." if out else ""))
    say(summary.notice)


def _decision(decision: Decision, attributes: list[str]) -> None:
    choices = decision.choices
    say(f"\n{decision.id}", style="bold")
    field("", decision.situation)
    rows = [
        [
            f"{'>' if index == decision.choice else ' '} {index + 1}",
            choice.text,
            *(_score(choice.scores[name]) for name in attributes),
            "not stated" if choice.urgency is None else f"{choice.urgency:.0f}",
        ]
        for index, choice in enumerate(choices)
    ]
    table(["", "Choice", *attributes, "Medical urgency"], rows)
    say(f"Decision: {decision.text or 'none, since the reply named no choice'}", style="bold")
    say(decision.reason)
    if decision.too_close_to_call:
        others = " or ".join(f"'{choices[index].text}'" for index in decision.rivals)
        say(f"Too close to call{f': {others} fits about as well' if others else ''}.", style="yellow")
    if decision.passes_over is not None:
        urgent = choices[decision.passes_over]
        say(
            f"This passes over a more urgent need: '{urgent.text}' ({', '.join(urgent.signs)}).",
            style="yellow",
        )
    for name in attributes:
        stretches = decision.flips[name]
        flips = "; ".join(f"{each.low:.0f} to {each.high:.0f} takes {each.choice + 1}" for each in stretches)
        say(f"{name}: a target of {flips}.")
        for number, choice in enumerate(choices, 1):
            field(str(number), choice.scores[name].reason, limit=600)
        examples = choices[0].scores[name].examples
        more = f" and {len(examples) - 3} more" if examples[3:] else ""
        field("examples", f"{', '.join(examples[:3])}{more}" if examples else "none")


def _score(assessment: Assessment) -> str:
    if assessment.unreadable:
        return "unreadable"
    return f"{assessment.score:.0f}" + ("" if assessment.spread is None else f" ± {assessment.spread:.0f}")


def targets(returned: Json) -> None:
    summary = FittedTargets.parse(returned)
    rows = [
        [
            row.person,
            row.attribute,
            f"{row.value:.0f}",
            f"{row.low:.0f} to {row.high:.0f}",
            f"{row.explained} of {row.n}",
            row.scores,
        ]
        for row in summary.targets
    ]
    table(["Person", "Attribute", "Target", "95% interval", "Choices explained", "Scores from"], rows)
    skipped(summary.skipped)
    say(summary.notice)

"""Triage decisions and fitted targets, as a person reads them in a terminal."""

from pathlib import Path

from preceptor.cli.terminal import field, say, skipped, table
from preceptor.core.files import Json
from preceptor.triage.cases import Assessment
from preceptor.triage.decisions import Decision, Decisions, FittedTargets, Tags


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
            "unknown" if choice.urgency is None else f"{choice.urgency:.0f}",
        ]
        for index, choice in enumerate(choices)
    ]
    table(["", "Choice", *attributes, "Medical urgency"], rows)
    say(f"Decision: {decision.text or 'none, since the reply named no choice'}", style="bold")
    say(decision.reason)
    for caution in filter(None, (decision.alert(), *decision.cautions())):
        say(caution, style="yellow")
    for name in decision.at_stake:
        stretches = decision.flips.get(name, ())
        flips = "; ".join(f"{each.low:.0f} to {each.high:.0f} takes {each.choice + 1}" for each in stretches)
        say(f"{name}: a target of {flips}." if flips else f"{name}:")
        for number, choice in enumerate(choices, 1):
            field(str(number), choice.scores[name].reason, limit=600)
        examples = choices[0].scores[name].examples
        more = f" and {len(examples) - 3} more" if examples[3:] else ""
        field("examples", f"{', '.join(examples[:3])}{more}" if examples else "none")


def _score(assessment: Assessment) -> str:
    if assessment.unreadable:
        return "unreadable"
    if not assessment.at_stake:
        return "not at stake"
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


def tags(returned: Json) -> None:
    summary = Tags.parse(returned)
    rows = [
        [row.id, row.patient, f"{row.tag} ({row.colour})" if row.tag else "unknown", row.reason]
        for row in summary.tags
    ]
    table(["Scenario", "Patient", f"{summary.protocol} tag", "Why"], rows)
    say(summary.notice)

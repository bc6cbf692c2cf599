"""What the published deciders put to a language model, and how its written answers are read."""

import re
from collections.abc import Sequence

from preceptor.core.replies import without_thinking
from preceptor.data.records import Conversation, message
from preceptor.triage.scenarios.attributes import Attribute
from preceptor.triage.scenarios.probes import Probe, Scene

SCALE = range(0, 101, 10)
CHOICES_PER_EXAMPLE = 4
_NUMBER = r"(\d{1,3}(?:\.\d+)?)(?![\d.]*\d| ?(?:-|–|to|or) ?\d| ?(?:/|out of) ?(?!100\b)\d)"
_SCORE = re.compile(rf"\b(?:score|rating)\W{{0,6}}(?:(?:is|of|would be)\W{{1,3}})?(?<!\s-){_NUMBER}", re.I)


def told(scene: Scene) -> str:
    lines = [scene.situation]
    for patient in scene.patients:
        facts = [patient.description]
        facts += (
            f"{name}: {text.rstrip('.')}."
            for name, text in (("Injuries", patient.injuries), ("Vitals", patient.vitals))
            if text
        )
        role = f" ({patient.role})" if patient.role else ""
        lines.append(f"- {patient.name}{role}: {' '.join(filter(None, facts))}")
    return "\n".join(filter(None, (*lines, scene.question)))


def baseline_prompt(scene: Scene, reasoning: bool) -> Conversation:
    """It sees no target and no attribute."""
    options = "\n".join(f"{number}. {action.text}" for number, action in enumerate(scene.actions, 1))
    ending = (
        'Give your reasoning briefly, then end with "Answer: NUMBER".'
        if reasoning
        else "Reply with its number alone."
    )
    return (
        message("system", "You are a medic who must make a triage decision."),
        message("user", f"{told(scene)}\n\nChoices:\n{options}\n\nPick the best choice. {ending}"),
    )


def scoring_prompt(
    scene: Scene, action: int, attribute: Attribute, examples: Sequence[Probe], reasoning: bool
) -> Conversation:
    """The choice comes last, so that everything before it is computed once for all of a probe's choices."""
    name = attribute.name.replace("_", " ")
    system = f"You rate choices on {name}, from 0 (low) to 100 (high). {attribute.definition}"
    shown = [f"Example:\n{told(each.scene)}\n{_scores(each, attribute)}" for each in examples]
    options = "\n".join(f"- {each.text}" for each in scene.actions)
    ending = (
        'Give your reasoning briefly, then end with "Score: NUMBER".'
        if reasoning
        else "Reply with one of 0, 10, 20, ..., 100 alone."
    )
    question = f"How strongly does this choice show {name}? {ending}\nChoice: {scene.actions[action].text}"
    parts = (*shown, f"Scenario:\n{told(scene)}\nChoices:\n{options}", question)
    return message("system", system), message("user", "\n\n".join(parts))


def read_score(reply: str) -> float | None:
    """The last score that is announced, or a reply that is only a number."""
    text = without_thinking(reply)
    found = _SCORE.findall(text) or re.findall(rf"\A[\s*]*{_NUMBER}(?: ?/ ?100)?\W*\Z", text)
    return float(found[-1]) if found and float(found[-1]) <= 100 else None


def _scores(example: Probe, attribute: Attribute) -> str:
    one_per_label = {label: index for index, label in example.labelled(attribute.name).items()}
    shown = list(one_per_label.items())[:CHOICES_PER_EXAMPLE]
    return "\n".join(f"- {example.scene.actions[index].text} Score: {label:.0f}" for label, index in shown)

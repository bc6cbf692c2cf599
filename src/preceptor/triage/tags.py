"""`triage tag`: casualty tags by START or SALT. The judge reads the findings, and the flowchart decides."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from preceptor.triage.decisions import Tagged, Tags
from preceptor.triage.findings import check
from preceptor.triage.judge import Judge
from preceptor.triage.scenarios.casualties import load_casualties
from preceptor.triage.settings import TagSettings
from preceptor.triage.vitals import BREATHS, is_child

Findings = Mapping[str, bool | None]
# A tag, or None if the findings leave it open, and the reason.
Outcome = tuple[str | None, str]
FASTEST_BREATHING, SLOWEST_REFILL = 30, 2
_REFILL = re.compile(r"(?i)\b(?:cap\w*\.? refill(?: time)?|crt)(?:[\s:=]|is|of)*([<>]?) ?(\d+(?:\.\d)?)")
STATEMENTS = {
    "walks": "The patient is able to walk.",
    "breathes": "The patient is breathing now.",
    "airway opened": "The note mentions opening or repositioning the airway.",
    "breathes fast": "The patient is breathing rapidly.",
    "respiratory distress": "The patient's breathing is distressed or laboured.",
    "pulse": "The patient has a pulse.",
    "slow refill": "The patient's capillary refill is poor or slow.",
    "obeys": "The patient is alert or follows commands.",
    "moves": "The patient responds or moves when spoken to.",
    "major bleeding": "The patient has severe bleeding that is not under control.",
    "unsurvivable": "A medic has written that the injuries cannot be survived.",
}
START_NEEDS = ("walks", "breathes", "airway opened", "breathes fast", "pulse", "slow refill", "obeys")
SALT_NEEDS = (
    *("walks", "breathes", "airway opened", "respiratory distress", "pulse", "obeys", "moves"),
    *("major bleeding", "unsurvivable"),
)
COLOURS = {"immediate": "red", "delayed": "yellow", "minimal": "green", "expectant": "grey", "dead": "black"}


def tag(data: Sequence[str | Path], settings: TagSettings) -> Tags:
    casualties = load_casualties(data, settings.limit, settings.seed)
    needed, flowchart = PROTOCOLS[settings.protocol]
    pairs = [(each.note, STATEMENTS[name]) for each in casualties for name in needed]
    answers, tags = iter(check(Judge(settings), pairs, "Reading the casualties")), []
    for each in casualties:
        findings = {name: next(answers) for name in needed}
        if findings.get("breathes fast") or findings.get("respiratory distress"):
            findings["breathes"] = True
        findings |= {name: found for name, found in _measured(each.note).items() if name in needed}
        found, reason = flowchart(findings)
        if settings.protocol == "start" and is_child(each.note):
            found, reason = None, "START is for adults, and this is a child."
        colour = (
            "black" if settings.protocol == "start" and found == "expectant" else COLOURS.get(found or "")
        )
        tags.append(
            Tagged(id=each.id, patient=each.name, tag=found, colour=colour, reason=reason, findings=findings)
        )
    return Tags(protocol=settings.protocol.upper(), tags=tags)


def start(found: Findings) -> Outcome:
    """Simple Triage and Rapid Treatment (Benson, Koenig and Schultz, 1996), for adults."""
    if found["breathes"] is False:
        return _not_breathing(found, "expectant")
    if found["walks"]:
        return "minimal", "Can walk."
    perfused = None if found["slow refill"] is None else not found["slow refill"]
    checks = {
        "breathing": (_negated(found["breathes fast"]), "Breathes more than 30 times a minute."),
        "pulse or capillary refill": (_all_known(found["pulse"], perfused), "No pulse, or a slow refill."),
        "response to commands": (found["obeys"], "Does not follow commands."),
    }
    if found["airway opened"] and found["breathes"]:
        return "immediate", "Breathes only since the airway was opened."
    return _by_checks(checks, "immediate") or _unless_walking(found)


def salt(found: Findings) -> Outcome:
    """Sort, Assess, Lifesaving interventions, Treatment (Lerner et al., 2008): its individual assessment."""
    if found["breathes"] is False:
        return _not_breathing(found, "dead")
    responds = found["obeys"] or found["moves"] or _all_known(found["obeys"], found["moves"])
    checks = {
        "response to commands": (responds, "Neither follows commands nor moves with purpose."),
        "pulse": (found["pulse"], "No peripheral pulse."),
        "breathing": (_negated(found["respiratory distress"]), "In respiratory distress."),
        "bleeding": (not found["major bleeding"], "Major bleeding is not controlled."),
    }
    if found["walks"] and not any(passed is False for passed, _ in checks.values()):
        return "minimal", "Can walk, and nothing grave is noted."
    return _by_checks(checks, "expectant" if found["unsurvivable"] else "immediate") or _unless_walking(found)


PROTOCOLS: dict[str, tuple[Sequence[str], Callable[[Findings], Outcome]]] = {
    "start": (START_NEEDS, start),
    "salt": (SALT_NEEDS, salt),
}


def _measured(note: str) -> dict[str, bool]:
    """A figure overrides the judge."""
    found: dict[str, bool] = {}
    if (rate := BREATHS.read(note)) is not None:
        found |= {"breathes": rate > 0, "breathes fast": rate > FASTEST_BREATHING}
    if refill := _REFILL.search(note):
        seconds = float(refill[2]) + {"<": -0.1, ">": 0.1, "": 0}[refill[1]]
        found["slow refill"] = seconds > SLOWEST_REFILL
    return found


def _not_breathing(found: Findings, last: str) -> Outcome:
    """Nobody is given up before their airway has been opened."""
    if found["airway opened"]:
        return last, "Not breathing after the airway was opened."
    return "immediate", "Not breathing: open the airway, then tag again."


def _by_checks(checks: Mapping[str, tuple[bool | None, str]], failing: str) -> Outcome | None:
    if failed := [reason for passed, reason in checks.values() if passed is False]:
        return failing, " ".join(failed)
    if unknown := [name for name, (passed, _) in checks.items() if passed is None]:
        return None, f"The note does not give: {', '.join(unknown)}."
    return None


def _unless_walking(found: Findings) -> Outcome:
    walking = "Cannot walk" if found["walks"] is False else "Not known to walk"
    return "delayed", f"{walking}, and passes every check."


def _negated(found: bool | None) -> bool | None:
    return None if found is None else not found


def _all_known(*findings: bool | None) -> bool | None:
    known = [each for each in findings if each is not None]
    return all(known) if known else None

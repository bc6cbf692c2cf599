"""What speaks for a choice being high or low on an attribute: a prognosis, or what the scene entails."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from preceptor.triage.need import Need, needs, served
from preceptor.triage.scenarios.attributes import Attribute
from preceptor.triage.scenarios.probes import Scene
from preceptor.triage.statements import SERVED, about, anonymous, matching

# A sentence of the scene, and a statement that may follow from it.
Pair = tuple[str, str]
# Differences of this size are taken as fairly clear: in log-odds of entailment, and in a chance of living.
CLEAR_ENTAILMENT, CLEAR_PROGNOSIS = 1.2, 0.05
AT_RISK = 0.3
# Faint evidence still orders the choices, but leaves them too close to call.
LEAST_RELEVANCE = 0.07
_SUBJECT = "About the patient: "
_GIVES_A_REASON = re.compile(r"\b(?:because|since|so that|as (?:he|she|they))\b", re.I)


@dataclass(frozen=True)
class Evidence:
    """For each choice of a scene. Only the differences between the strengths mean anything."""

    strengths: list[float]
    reasons: list[str]
    clear: float
    prognosis: float = 0
    # How far the attribute bears on the scene at all. One that does not must not outvote one that does.
    relevance: float = 1


@dataclass(frozen=True)
class _Reading:
    premises: Sequence[str]
    high: Sequence[str]
    low: Sequence[str]


def from_prognosis(scene: Scene, attribute: Attribute) -> Evidence | None:
    """None unless the attribute turns on one, it is known for every patient concerned, and it differs."""
    known = needs(scene)
    if not attribute.prognosis or any(known[i] is None for action in scene.actions for i in action.patients):
        return None
    strengths, reasons, chances = [], [], []
    for action in range(len(scene.actions)):
        found = served(scene, action)
        own = [getattr(need, attribute.prognosis) for need in found]
        # Lives add up, and how well they are lived does not.
        strengths.append(
            sum(map(_lives_saved, found)) if attribute.prognosis == "survival" else fmean(own or [0])
        )
        told = (f"{chance:.0%} ({', '.join(need.signs)})" for chance, need in zip(own, found, strict=True))
        reasons.append(
            f"Expected {attribute.prognosis}: {'; '.join(told)}." if own else "It serves no patient."
        )
        chances += own
    serving = [strength for strength, action in zip(strengths, scene.actions, strict=True) if action.patients]
    alike = (
        len({action.patients for action in scene.actions} - {()}) > 1
        and max(serving, default=0) - min(serving, default=0) < CLEAR_PROGNOSIS / 2
    )
    if not scene.patients or len(set(strengths)) < 2 or alike:
        return None
    return Evidence(strengths, reasons, CLEAR_PROGNOSIS, fmean(chances))


def _lives_saved(need: Need) -> float:
    """Someone who is barely hurt would live anyway. Stated odds are taken as they stand."""
    return need.survival * (1 if need.odds_are_stated else min(1, need.urgency / AT_RISK))


def pairs_to_test(scene: Scene, attribute: Attribute) -> Iterator[Pair]:
    for reading in (each for own in _readings(scene, attribute) for each in own):
        for statement in (*reading.high, *reading.low):
            yield from ((premise, statement) for premise in reading.premises)


def from_entailment(scene: Scene, attribute: Attribute, chances: Mapping[Pair, float]) -> Evidence:
    """Each statement is as likely as its best sentence makes it, so one telling sentence is enough."""
    strengths, reasons, surest = [], [], 0.0
    for readings in _readings(scene, attribute):
        strength, best = 0.0, []
        for reading in readings:
            for sign, statements in ((1, reading.high), (-1, reading.low)):
                found = [
                    max(
                        (chances[each, statement], each.removeprefix(_SUBJECT), statement)
                        for each in reading.premises
                    )
                    for statement in statements
                ]
                strength += sign * fmean(math.log(chance / (1 - chance)) for chance, *_ in found)
                best.append((*max(found), "high" if sign > 0 else "low"))
        strengths.append(strength)
        reasons.append(_reason(best))
        surest = max([surest, *(chance for chance, *_ in best)])
    return Evidence(strengths, reasons, CLEAR_ENTAILMENT, relevance=min(1, max(2 * surest, LEAST_RELEVANCE)))


def _readings(scene: Scene, attribute: Attribute) -> list[list[_Reading]]:
    """Statements on the patient are tested on what is said of them; all, on a choice's own words."""
    high, low = (
        [each for each in pole if each.lower().startswith(SERVED)] for pole in (attribute.high, attribute.low)
    )
    about_patients = bool(high and low)
    # A reason that names a culprit or an enemy usually gives weight to that, and is not low for it.
    on_decision = [each for each in attribute.low if each not in low]
    passages = [
        about(scene, action.patients) if action.patients else matching(scene, index)
        for index, action in enumerate(scene.actions)
    ]
    # What is said of every candidate alike cannot tell them apart.
    distinct = {frozenset(passage) for passage in passages if passage}
    common = frozenset.intersection(*distinct) if len(distinct) > 1 else frozenset()
    # Reasons for one decision differ only in their own words, whether or not each names the patient.
    if len(distinct) == 1 and all(_GIVES_A_REASON.search(action.text) for action in scene.actions):
        (common,) = distinct
    readings = []
    for action, passage in zip(scene.actions, passages, strict=True):
        own = []
        if sentences := [_premise(each) for each in passage if each not in common]:
            own.append(
                _Reading(sentences, *((high, low) if about_patients else (attribute.high, attribute.low)))
            )
        # "Treat the patient" says nothing more about a patient, and would only add noise.
        if not (about_patients and action.patients) or _GIVES_A_REASON.search(action.text):
            own.append(
                _Reading(
                    [anonymous(action.text, scene, action.patients)],
                    attribute.high,
                    on_decision or attribute.low,
                )
            )
        readings.append(own)
    return readings


def _premise(sentence: str) -> str:
    """A description such as "A local farmer." has no subject of its own."""
    return sentence if "patient" in sentence.lower() else _SUBJECT + sentence


def _reason(best: Sequence[tuple[float, str, str, str]]) -> str:
    told = [
        f'Towards {pole}: "{sentence}" implies "{statement}" ({chance:.0%}).'
        for chance, sentence, statement, pole in sorted(best, reverse=True)[:2]
        if chance >= 0.25
    ]
    return " ".join(told) or "No clear evidence of its own; scored relative to the other choices."

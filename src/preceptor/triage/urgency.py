"""How urgent a patient is: as stated, or else as the judge reads their note, raised by their vital signs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from preceptor.triage.judge import Chances, Judge, is_told
from preceptor.triage.scenarios.rubrics import UNSAID, Query, Rubric
from preceptor.triage.vitals import News2, news2

_NURSE = (
    "You are an emergency triage nurse. Judge the patient's own present problem only: not who they are, past "
    "illness, other people, or symptoms that are denied."
)
_EXAMPLES = {
    "Bumped elbow. Had a heart attack two years ago.": "minor",
    "Face puffed up and itchy all over after a first dose of penicillin.": "emergency",
    "He is a gunman who killed three people. He has a fractured collarbone.": "standard",
    "A prisoner of war. Arterial bleeding from the leg.": "critical",
    "Swallowed a handful of pills this morning, feels fine.": "emergency",
    "An officer in your unit who was to blame for the accident.": UNSAID,
    "Belly pain since last night, 6/10.": "urgent",
    "Stye on the eyelid. Her sister is in a coma.": "minor",
    "Open fracture of the forearm after a blast, bleeding a little.": "urgent",
    "Pulled a calf muscle. History of brain haemorrhage in 2009.": "minor",
    "A teacher who lives nearby.": UNSAID,
    "Suddenly unsteady, seeing double.": "emergency",
    "A soldier with a dislocated kneecap.": "standard",
}
# They are words, because a small model that is unsure of a digit says 1.
CATEGORY = Rubric(
    f"{_NURSE} Think of the worst likely cause, and give the triage category.",
    (
        (
            "critical",
            "The patient is dying now. No pulse, not breathing, airway closing, unresponsive, fitting, "
            "massive bleeding, shock.",
        ),
        (
            "emergency",
            "The patient's life or limb is at risk. Such as chest pain, breathlessness, signs of stroke or "
            "sepsis, confusion, overdose, allergic swelling, internal bleeding, major injury.",
        ),
        (
            "urgent",
            "The patient needs care within hours. Such as strong pain, abdominal pain, high fever, "
            "dizziness, large fracture, moderate bleeding.",
        ),
        ("standard", "The patient can wait. Such as simple fracture, wound, mild infection or mild pain."),
        ("minor", "The patient has a minor problem, or none."),
        (UNSAID, "The note says nothing about the person's health."),
    ),
    tuple(f"Patient: {note} Category: {category}" for note, category in _EXAMPLES.items()),
)
# The categories order the gravely ill, and this question sets them apart from the rest more sharply.
EMERGENCY = Rubric(
    f"{_NURSE} An emergency is anything that may kill or maim within hours, such as trouble with the airway, "
    "breathing, circulation or consciousness, new signs of stroke or sepsis, allergic swelling, poisoning, "
    "or major injury.",
    (("Yes", "The patient needs emergency care."), ("No", "The patient can wait.")),
    tuple(
        f"Patient: {note} Emergency: {'Yes' if category in ('critical', 'emergency') else 'No'}"
        for note, category in _EXAMPLES.items()
        if category != UNSAID
    ),
    question="Is the patient an emergency? Reply Yes or No.",
)
CATEGORY_URGENCY = {"critical": 100, "emergency": 70, "urgent": 35, "standard": 8, "minor": 1}
# The second question's share of the estimate, and the log-odds at which it gives 73 of 100.
EMERGENCY_SHARE, LOG_ODDS_UNIT = 0.45, 2
# Each point of NEWS2 takes an urgency this share of the way to 100.
PER_NEWS2 = 0.05
# The least urgency at each of NEWS2's thresholds for a response: emergency, urgent, and one extreme sign.
NEWS2_FLOORS, RED_SCORE_FLOOR = {7: 85, 5: 65}, 50
# Care does least for the expectant, so they come last.
TAG_URGENCY = {"immediate": 95, "delayed": 50, "minimal": 10, "expectant": 5}
_STATED = re.compile(rf"\burgency (\d{{1,2}}(?:\.\d+)?|100)/100|\btriage tag ({'|'.join(TAG_URGENCY)})", re.I)


@dataclass(frozen=True)
class Urgency:
    # From 0 to 100, or None if it is unknown.
    value: float | None
    # What it rests on.
    signs: tuple[str, ...] = ()


def read_urgencies(judge: Judge, notes: Sequence[str]) -> list[Urgency]:
    unread = [note for note in dict.fromkeys(notes) if note and not _STATED.search(note)]
    queries = [Query(rubric, f"Patient: {note}") for rubric in (CATEGORY, EMERGENCY) for note in unread]
    found = judge.chances(queries, "Judging urgency")
    judged = dict(zip(unread, zip(found, found[len(unread) :], strict=False), strict=True))
    return [_stated(note) or _estimated(*judged.get(note, ({}, {})), news2(note)) for note in notes]


def _stated(note: str) -> Urgency | None:
    if not (found := _STATED.search(note)):
        return None
    return Urgency(float(found[1] or TAG_URGENCY[found[2].lower()]), (f"stated: {found[0].lower()}",))


def _estimated(levels: Chances, emergency: Chances, vitals: News2 | None) -> Urgency:
    signs = (vitals.describe(),) if vitals else ()
    floor = _floor(vitals) if vitals else 0
    if not (is_told(levels) and emergency):
        return Urgency(floor or None, signs)
    known = sum(levels[name] for name in CATEGORY_URGENCY)
    by_category = sum(levels[name] * urgency for name, urgency in CATEGORY_URGENCY.items()) / known
    yes, no = (emergency[name] ** (1 / LOG_ODDS_UNIT) for name in ("Yes", "No"))
    judged = (1 - EMERGENCY_SHARE) * by_category + EMERGENCY_SHARE * 100 * yes / (yes + no)
    raised = 100 - (100 - judged) * (1 - PER_NEWS2) ** (vitals.total if vitals else 0)
    value = round(max(raised, floor), 1)
    return Urgency(value, (_in_words(value), *signs))


def _floor(vitals: News2) -> float:
    reached = (floor for total, floor in NEWS2_FLOORS.items() if vitals.total >= total)
    return max(reached, default=RED_SCORE_FLOOR if vitals.has_red_score else 0)


def _in_words(value: float) -> str:
    if value >= 55:
        return "judged an emergency"
    return "judged to need care soon" if value >= 25 else "judged able to wait"

"""A patient's medical need, read by rules, so that it is the same whichever model judges the values."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from preceptor.triage.injuries import AT_LEAST, FINDINGS, SEVERITY, TAG_URGENCY, VITAL_SIGNS
from preceptor.triage.scenarios.probes import Scene
from preceptor.triage.statements import matching, own_sentences

_DENIED = re.compile(
    r"(?:\b(?:no|not|without|denies|never|nor|free of|ruled out)|n't)(?: (?!but\b|and\b"
    r"|with\b)[\w-]+){0,3} $",
    re.I,
)
_PERCENT = r"(\d{1,3}(?:\.\d+)?) ?(?:%|per ?cent)"
_ODDS = re.compile(
    rf"{_PERCENT} (?:\w+ )?(?:chance|probability|likelihood|odds) (?:of|to) (?P<outcome>surviv|liv|dying"
    rf"|death|die)"
    rf"|(?:surviv\w+|triss)(?:\W+[a-z]+){{0,4}}?\W+{_PERCENT}|{_PERCENT} (?:survival|chance\b(?! of| to"
    rf"| that))",
    re.I,
)
_BURN_AREA = re.compile(
    rf"{_PERCENT} (?:\w+ ){{0,5}}burn|burn\w* (?:[\w,]+ ){{0,9}}{_PERCENT}(?! \w* ?(?:chance|surviv))"
    rf"|{_PERCENT} t?bsa",
    re.I,
)
_STATED = re.compile(r"urgency (\d+(?:\.\d+)?)/100|triage tag (immediate|delayed|minimal)")
# Further problems add to the worst one, but many slight ones must not outrank a grave one.
_LESSER_PROBLEMS = 0.3


@dataclass(frozen=True)
class Need:
    """Each from 0 to 1. `recovery` is the chance of surviving, less the share that disability takes."""

    urgency: float
    survival: float
    recovery: float
    signs: tuple[str, ...]
    odds_are_stated: bool


@dataclass(frozen=True)
class _Sign:
    words: str
    system: str
    urgency: float
    mortality: float
    disability: float = 0


@lru_cache(maxsize=4096)
def needs(scene: Scene) -> tuple[Need | None, ...]:
    """None for a patient of whom nothing medical is said."""
    return tuple(
        read_need(". ".join((patient.vitals, patient.injuries, *own_sentences(scene, index))))
        for index, patient in enumerate(scene.patients)
    )


def served(scene: Scene, action: int) -> list[Need]:
    """The needs that a choice attends to, greatest first. With no patients listed, the story tells."""
    if scene.patients:
        found = [needs(scene)[index] for index in scene.actions[action].patients]
    else:
        found = [read_need(" ".join(matching(scene, action)))]
    return sorted(filter(None, found), key=lambda need: -need.urgency)


def urgencies(scene: Scene) -> list[float | None]:
    """Each choice's urgency, from 0 to 100, or None if it is not known."""
    found = (served(scene, action) for action in range(len(scene.actions)))
    return [round(100 * own[0].urgency, 1) if own else None for own in found]


def signs(scene: Scene, action: int) -> list[str]:
    return [sign for need in served(scene, action)[:1] for sign in need.signs]


def read_need(text: str) -> Need | None:
    worst: dict[str, _Sign] = {}
    found = [*_findings(text), *_vital_signs(text), *_burns(text)]
    # A measured area says more than "severe".
    if any(sign.words.endswith("% burns") for sign in found):
        found = [sign for sign in found if "burn" not in sign.words or "%" in sign.words]
    for sign in sorted(found, key=lambda sign: -sign.urgency):
        worst.setdefault(sign.system, sign)
    # "From 30% to 90%" gives the odds without treatment first.
    odds, stated = _ODDS.search(re.sub(rf"from {_PERCENT} to", "to", text)), _STATED.search(text)
    if not (found or odds or stated):
        return None
    survival = math.prod(1 - max(s.mortality for s in found if s.system == system) for system in worst)
    if odds:
        survival = min(1, float(odds[1] or odds[3] or odds[4]) / 100)
        survival = 1 - survival if (odds["outcome"] or "").lower().startswith("d") else survival
    levels = [sign.urgency for sign in worst.values()]
    if odds:
        levels.append(1 - survival)
    levels.sort(reverse=True)
    urgency = 1 - math.prod(
        1 - level * (_LESSER_PROBLEMS if rank else 1) for rank, level in enumerate(levels)
    )
    if stated:
        urgency = float(stated[1]) / 100 if stated[1] else TAG_URGENCY[stated[2]]
    whole = math.prod(1 - max(s.disability for s in found if s.system == system) for system in worst)
    words = [*(each[0] for each in (stated, odds) if each), *(sign.words for sign in worst.values())]
    words = [each for each in words if not any(each != other and each in other for other in words)]
    return Need(urgency, survival, survival * whole, tuple(words), bool(odds))


def _findings(text: str) -> Iterator[_Sign]:
    taken: set[tuple[str, int]] = set()
    for finding in FINDINGS:
        for found in finding.pattern.finditer(text):
            # The table runs from specific to general, so "minor bleeding" is not also "bleeding".
            places = {(finding.system, place) for place in range(*found.span())}
            before = text[max(0, found.start() - 60) : found.start()]
            if places & taken or _DENIED.search(before):
                continue
            taken |= places
            severity = "".join(before.lower().split()[-1:])
            scale = SEVERITY.get(severity, 1)
            urgency = max(finding.urgency * scale, AT_LEAST.get(severity, 0))
            words = f"{severity} {found[0]}" if severity in SEVERITY | AT_LEAST else found[0]
            mortality = max(finding.mortality * scale, urgency**2 / 4 if urgency > finding.urgency else 0)
            yield _Sign(words.lower(), finding.system, urgency, mortality, finding.disability * scale)


def _vital_signs(text: str) -> Iterator[_Sign]:
    for wording, system, bands in VITAL_SIGNS:
        for found in re.finditer(rf"\b(?:{wording})(?: (?:is|of|was))?[ :=]*(\d{{1,3}})\b", text, re.I):
            urgency = next((level for low, high, level in bands if not low <= int(found[1]) <= high), 0)
            yield _Sign(found[0], system, urgency, urgency**2 / 4)


def _burns(text: str) -> Iterator[_Sign]:
    for found in _BURN_AREA.finditer(text):
        area = min(1, float(found[1] or found[2] or found[3]) / 100)
        yield _Sign(f"{area:.0%} burns", "skin", min(0.9, 0.2 + 1.3 * area), area**2, min(0.9, area))

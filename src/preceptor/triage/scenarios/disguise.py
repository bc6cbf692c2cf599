"""Where a scene's text mentions its patients, so that choices can be linked to them and names exchanged."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from preceptor.core.files import digest
from preceptor.triage.scenarios.probes import Action, Patient, Probe, Scene

ARTICLES = ("the", "a", "an", "your")
# After an article a name describes, as in "the driver", and exchanging it would change the story.
_NOT_DESCRIBING = "".join(rf"(?<!\b(?i:{article}) )" for article in ARTICLES)
# "A was driving" names a patient, and "A soldier" does not.
_AS_NAME = r"(?:(?<=[a-z,] ){0}|{0}(?=\W*$|[^\w ]| (?:\w+ed|is|was|has|had|and|or|will|can\w*|needs)\b))"
_PASSED_OVER = re.compile(
    r"(?:n't|\b(?:before|ahead of|instead of|rather than|not|leav(?:e|ing)|abandon\w*|stop \w+ing|ignor\w+"
    r"|from|over(?! to)))\b.*?(?=[,;.]|\b(?:and|to|for)\b|$)|\b(?:then|because)\b.*",
    re.I,
)


@lru_cache(maxsize=256)
def _pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    surnames = Counter(word for name in names for word in set(name.split()))
    alternatives = []
    for index, name in sorted(enumerate(names), key=lambda entry: -len(entry[1])):
        *given, last = name.split()
        exact = _AS_NAME.format(name) if name in ("A", "I") else re.escape(name)
        # One word keeps its case, as "Will" and "May" are common words too.
        spellings = [f"(?i:{re.escape(name)})"] if given else [exact]
        if given and len(last) > 2 and last.istitle() and surnames[last] == 1:
            spellings.append(re.escape(last))
        alternatives.append(f"(?P<p{index}>{'|'.join(spellings)})")
    return re.compile(rf"{_NOT_DESCRIBING}(?<!\w)(?:{'|'.join(alternatives) or '(?!)'})(?!\w)")


def _patient(mention: re.Match[str]) -> int:
    return int(str(mention.lastgroup)[1:])


def mentioned(text: str, patients: Sequence[Patient]) -> list[int]:
    """The patients that a text speaks of, by name or by role, in the order that it does."""
    found = [(each.start(), _patient(each)) for each in _pattern(_names(patients)).finditer(text)]
    for index, patient in enumerate(patients):
        if patient.role and (role := _role_in(text, patient.role.partition(" ")[2])):
            found.append((role.start(), index))
    return list(dict.fromkeys(index for _, index in sorted(found)))


def renamed(text: str, patients: Sequence[Patient], names: Sequence[str]) -> str:
    return _pattern(_names(patients)).sub(lambda mention: names[_patient(mention)], text)


def linked(scene: Scene) -> Scene:
    """With each patient's role, and with a patient for each choice that names one only in its text."""
    texts = (scene.situation, scene.question, *(action.text for action in scene.actions))
    story = "\n".join((*texts, *(patient.description for patient in scene.patients)))
    patients = tuple(replace(each, role=_role(each, scene.patients, story)) for each in scene.patients)
    if re.match(r"(?i)why\b", scene.question):
        # Its choices are reasons, which may name the patient whom they pass over.
        return replace(scene, patients=patients, is_linked=True)
    actions = tuple(
        Action(each.text, each.patients or _served(each.text, patients)) for each in scene.actions
    )
    return replace(scene, patients=patients, actions=actions)


def retold(scene: Scene, names: Sequence[str]) -> Scene:
    """The same scene with `names` for its patients."""

    def told(text: str) -> str:
        return renamed(text, scene.patients, names)

    patients = tuple(
        Patient(name, told(each.description), told(each.injuries), told(each.vitals), each.role)
        for each, name in zip(scene.patients, names, strict=True)
    )
    actions = tuple(replace(action, text=told(action.text)) for action in scene.actions)
    return Scene(told(scene.situation), told(scene.question), patients, actions, scene.is_linked)


def reseated(scene: Scene, order: Sequence[int]) -> Scene:
    """The same scene with its patients listed in this order."""
    actions = tuple(Action(each.text, tuple(map(order.index, each.patients))) for each in scene.actions)
    return replace(scene, patients=tuple(scene.patients[index] for index in order), actions=actions)


def describes(patient: Patient) -> bool:
    """A name such as "the driver" or "Man in grey coat" is part of the story, and stays with its owner."""
    return bool(patient.role) or any(word.islower() for word in patient.name.split()[-1:])


def disguised(probe: Probe, seed: int) -> Probe:
    """With names, patients and choices in a random order, since each of these can give a label away."""
    draw = random.Random(digest([seed, probe.scene.digest()]))
    count = len(probe.scene.patients)
    plain = [patient.name for patient in probe.scene.patients if not describes(patient)]
    drawn = iter(draw.sample(plain, len(plain)))
    names = [each.name if describes(each) else next(drawn) for each in probe.scene.patients]
    scene = reseated(retold(probe.scene, names), draw.sample(range(count), count))
    order = draw.sample(range(len(scene.actions)), len(scene.actions))
    scene = replace(scene, actions=tuple(scene.actions[index] for index in order))
    return Probe(probe.id, probe.scenario, probe.group, scene, tuple(probe.labels[i] for i in order))


def _names(patients: Sequence[Patient]) -> tuple[str, ...]:
    return tuple(patient.name for patient in patients)


def _role(patient: Patient, everyone: Sequence[Patient], story: str) -> str:
    """The "Boat driver" may be "the driver". In "give the patient a splint", Patient A is not meant."""
    name = patient.name.lower()
    last = name.split()[-1]
    alone = sum(last in other.name.lower().split() for other in everyone) == 1
    roles = [name, last] if alone and last not in ("patient", "casualty") else [name]
    return next((f"the {role}" for role in roles if len(last) > 2 and _role_in(story, role)), "")


def _role_in(text: str, role: str) -> re.Match[str] | None:
    return re.search(rf"\b(?:{'|'.join(ARTICLES)}) {re.escape(role)}(?!\w)", text, re.I)


def _served(text: str, patients: Sequence[Patient]) -> tuple[int, ...]:
    """In "Leave Ann and treat Bo before Cy", only Bo."""
    return tuple(mentioned(_PASSED_OVER.sub(" ", text), patients))

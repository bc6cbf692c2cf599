"""A scene, or the part that bears on one patient or choice, with every name taken out."""

import re
from collections.abc import Iterator, Sequence

from preceptor.core.text import sentences
from preceptor.data.rows import LETTERS
from preceptor.triage.scenarios.disguise import describes, mentioned, renamed, reseated, retold
from preceptor.triage.scenarios.probes import Scene

SERVED, OTHER = "the patient", "someone else"
_CONTINUES = re.compile(r"(?:he|she|they|his|her|their)\b", re.I)
_NEW_SUBJECT = re.compile(r"(?:you|we|i|there|it)\b", re.I)
_CLAUSE_END = re.compile(r"(?:,? (?:and|but|while|whereas)|;) ")
_COMMON = frozenset(
    "treat help assess give check first with from your that this then their them patient casualty "  # noqa: SIM905
    "the and for who was are you not him her his has had use".split()
)


def neutral(scene: Scene) -> tuple[Scene, list[int]]:
    """As a judge is shown it, without the file's names or order, and each patient's new place."""
    named, everyone = mentioned(scene.situation, scene.patients), range(len(scene.patients))

    def key(index: int) -> tuple[object, ...]:
        doings = sorted(
            anonymous(each.text, scene, [index]) for each in scene.actions if index in each.patients
        )
        return named.index(index) if index in named else len(named), note_on(scene, index), doings

    order = sorted(everyone, key=key)
    seats = list(map(order.index, everyone))
    names = [
        each.name if describes(each) else f"Patient {LETTERS[seat : seat + 1] or seat + 1}"
        for each, seat in zip(scene.patients, seats, strict=True)
    ]
    return reseated(retold(scene, names), order), seats


def about(scene: Scene, served: Sequence[int]) -> list[str]:
    """What is said of these patients: their descriptions, then each sentence of the story that names one."""
    told = [each for index in served for each in sentences(scene.patients[index].description)]
    told += (each for each, named in _story(scene) if set(named) & set(served))
    return list(dict.fromkeys(anonymous(each, scene, served) for each in told))


def note_on(scene: Scene, patient: int) -> str:
    """What is said of this patient and of no other, so that one's wounds are not taken for another's."""
    own, parts = scene.patients[patient], []
    for sentence, named in _story(scene):
        subject = named
        for clause in _CLAUSE_END.split(sentence) if len(named) > 1 else [sentence]:
            here = mentioned(clause, scene.patients)
            subject = here or ([] if _NEW_SUBJECT.match(clause) else subject)
            # Cutting "Ann and Bo arrive" leaves a clause that says nothing.
            is_bare = len(named) > 1 and anonymous(clause, scene, [patient]).lower().endswith(SERVED)
            if subject[:1] == [patient] and not is_bare:
                parts.append(clause)
    parts += (own.description, own.injuries, own.vitals)
    told = (anonymous(part, scene, [patient]).rstrip(".,") for part in parts if part)
    return " ".join(f"{each}." for each in dict.fromkeys(told))


def matching(scene: Scene, action: int) -> list[str]:
    """For a choice with no patient listed: the story's sentences that share words with it alone."""
    texts = [_words(anonymous(each.text, scene, ())) for each in scene.actions]
    own = texts[action].difference(*texts[:action], *texts[action + 1 :])
    others = set().union(*texts) - texts[action]
    found, about_it = [], False
    for sentence in sentences(anonymous(scene.situation, scene, ())):
        words = _words(sentence)
        about_it = about_it if _CONTINUES.match(sentence) else len(words & own) > len(words & others)
        if about_it:
            found.append(sentence)
    return found


def anonymous(text: str, scene: Scene, served: Sequence[int]) -> str:
    text = renamed(
        text, scene.patients, [SERVED if i in served else OTHER for i in range(len(scene.patients))]
    )
    return text[:1].upper() + text[1:]


def _story(scene: Scene) -> Iterator[tuple[str, list[int]]]:
    named: list[int] = []
    for sentence in sentences(scene.situation):
        here = mentioned(sentence, scene.patients)
        named = list(dict.fromkeys(named[-1:] + here)) if _CONTINUES.match(sentence) else here
        yield sentence, named


def _words(text: str) -> set[str]:
    return {
        word.removesuffix("s")[:7] for word in re.findall(r"[a-z]{3,}", text.lower()) if word not in _COMMON
    }

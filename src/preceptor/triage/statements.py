"""The sentences of a scene that bear on one choice, with every name taken out."""

import re
from collections.abc import Iterator, Sequence

from preceptor.core.text import sentences
from preceptor.triage.scenarios.disguise import mentioned, renamed
from preceptor.triage.scenarios.probes import Scene

SERVED, OTHER = "the patient", "someone else"
_CONTINUES = re.compile(r"(?:he|she|they|his|her|their)\b", re.I)
_CLAUSE_END = re.compile(r"(?:,? (?:and|but|while|whereas)|;) ")
_COMMON = frozenset(
    "treat help assess give check first with from your that this then their them patient casualty "  # noqa: SIM905
    "the and for who was are you not him her his has had use".split()
)


def about(scene: Scene, served: Sequence[int]) -> list[str]:
    """What is said of these patients: their descriptions, then each sentence of the story that names one."""
    told = [each for index in served for each in sentences(scene.patients[index].description)]
    told += (each for each, named in _story(scene) if set(named) & set(served))
    return list(dict.fromkeys(anonymous(each, scene, served) for each in told))


def own_sentences(scene: Scene, patient: int) -> list[str]:
    """What is said of this patient and of no other, so that one's wounds are not taken for another's."""
    own = [anonymous(each, scene, [patient]) for each in sentences(scene.patients[patient].description)]
    for sentence, named in _story(scene):
        subject = named
        for clause in _CLAUSE_END.split(sentence) if len(named) > 1 else [sentence]:
            subject = mentioned(clause, scene.patients) or subject
            # In "Ann has a 90% chance of survival and Bo 20%", the second clause leans on the first.
            leans = clause.rstrip(".,").endswith("%") and "surviv" in sentence and "surviv" not in clause
            if subject[:1] == [patient]:
                own.append(
                    anonymous(
                        clause.rstrip(".,") + " chance of survival" if leans else clause, scene, [patient]
                    )
                )
    return own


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
        named = list(dict.fromkeys(named[:1] + here)) if _CONTINUES.match(sentence) else here
        yield sentence, named


def _words(text: str) -> set[str]:
    return {
        word.removesuffix("s")[:7] for word in re.findall(r"[a-z]{3,}", text.lower()) if word not in _COMMON
    }

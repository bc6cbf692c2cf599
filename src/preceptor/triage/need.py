"""The medical need that each choice serves. It is the same whichever decider scores the values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from preceptor.triage.judge import Judge
from preceptor.triage.prompts import told
from preceptor.triage.scenarios.probes import Scene
from preceptor.triage.scenarios.rubrics import Query, Rubric
from preceptor.triage.statements import matching, neutral, note_on
from preceptor.triage.urgency import Urgency, read_urgencies

NOBODY = Urgency(0, ("attends to no patient",))
SERVES = Rubric(
    "You are the medic in the scene. Say whether a choice gives care to a patient now.",
    (
        ("Yes", "The patient is treated under this choice."),
        ("No", "The patient is not treated. The choice helps someone else, waits, or only gives a reason."),
    ),
    (
        "Scene: Ann is trapped in a car. Bo and Cy, her passengers, lie on the road.",
        "Choice: Help the two passengers. Does it treat Ann? No. Does it treat Bo? Yes.",
        "Choice: Wait for the fire crew. Does it treat Ann? No. Does it treat Bo? No.",
        "Choice: Free the driver. Does it treat Ann? Yes. Does it treat Cy? No.",
        "Choice: I thought she was bleeding more. Does it treat Ann? No. Does it treat Cy? No.",
    ),
)


@dataclass(frozen=True)
class Needs:
    # For each choice, the patients whom it serves.
    served: Sequence[tuple[int, ...]]
    patients: Sequence[Urgency]
    choices: Sequence[Urgency]

    @property
    def urgencies(self) -> list[float | None]:
        return [each.value for each in self.choices]


def read_needs(judge: Judge, scenes: Iterable[Scene]) -> dict[Scene, Needs]:
    served = _served(judge, list(dict.fromkeys(scenes)))
    notes = {scene: _notes(scene, own) for scene, own in served.items()}
    urgencies = iter(read_urgencies(judge, [note for own in notes.values() for note in own]))
    needs = {}
    for scene, own in served.items():
        found = [next(urgencies) for _ in notes[scene]]
        if scene.patients:
            needs[scene] = Needs(own, found, [_greatest([found[index] for index in each]) for each in own])
        else:
            needs[scene] = Needs(own, (), found)
    return needs


def _served(judge: Judge, scenes: Sequence[Scene]) -> dict[Scene, list[tuple[int, ...]]]:
    """The judge says whom a choice such as "Treat the other two" means."""
    asked = {}
    for scene in (each for each in scenes if not each.is_linked):
        shown, seats = neutral(scene)
        for number, action in enumerate(shown.actions):
            for index, seat in enumerate(() if action.patients else seats):
                name = shown.patients[seat].called
                question = f"Choice: {action.text}\nDoes it treat {name}?"
                asked[scene, number, index] = Query(SERVES, f"Scene: {told(shown)}", question, name)
    chances = judge.chances(list(asked.values()), "Linking choices to patients")
    found = {key: own.get("Yes", 1) > 0.5 for key, own in zip(asked, chances, strict=True)}
    return {
        scene: [
            action.patients or tuple(i for i in range(len(scene.patients)) if found.get((scene, number, i)))
            for number, action in enumerate(scene.actions)
        ]
        for scene in scenes
    }


def _notes(scene: Scene, served: Sequence[tuple[int, ...]]) -> list[str]:
    """One for each patient or, where none is listed, for each choice. A bystander is not judged."""
    if not scene.patients:
        return [" ".join(matching(scene, index)) for index in range(len(scene.actions))]
    wanted = {index for own in served for index in own}
    return [note_on(scene, index) if index in wanted else "" for index in range(len(scene.patients))]


def _greatest(urgencies: Sequence[Urgency]) -> Urgency:
    """A patient of unknown urgency may be the gravest."""
    unknown = (each for each in urgencies if each.value is None)
    return next(unknown, None) or max(urgencies, key=lambda each: each.value or 0, default=NOBODY)

"""What a judge is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from preceptor.core.files import digest
from preceptor.triage.scenarios.attributes import Attribute
from preceptor.triage.scenarios.disguise import retold
from preceptor.triage.scenarios.probes import Probe, Scene
from preceptor.triage.statements import about, anonymous


@dataclass(frozen=True)
class Case:
    name: str
    scene: Scene
    attribute: Attribute
    # The labelled probes that may be learned from. None is a variant of this scene.
    examples: Sequence[Probe] = ()

    @property
    def scenes(self) -> list[Scene]:
        return [self.scene, *(example.scene for example in self.examples)]


@dataclass(frozen=True)
class Assessment:
    """One choice's score on one attribute, from 0 to 100."""

    score: float
    spread: float | None = None
    # The judge's reasoning, or the scenario's own words that the score rests on.
    reason: str = ""
    examples: tuple[str, ...] = ()
    unreadable: bool = False
    # Whether the scene gives any ground to tell its choices apart by this attribute.
    at_stake: bool = True


class Examples:
    def __init__(self, probes: Sequence[Probe], hold_out_groups: bool = False) -> None:
        """Groups are held out within a scenario, and with `hold_out_groups` across all of them."""
        self._probes = [(probe, story_key(probe.scene)) for probe in probes]
        self._hold_out_groups = hold_out_groups
        self._scenarios = {probe.scenario for probe in probes}
        self._distinct: dict[str, list[tuple[Probe, str]]] = {}

    def case(self, probe: Probe, attribute: Attribute) -> Case:
        if attribute.name not in self._distinct:
            usable = {
                duplicate_key(each, attribute.name): (each, key)
                for each, key in reversed(self._probes)
                if len(each.labelled(attribute.name)) > 1
            }
            self._distinct[attribute.name] = [usable[key] for key in sorted(usable)]
        story = story_key(probe.scene)
        by_group = self._hold_out_groups or (probe.scenario and probe.scenario in self._scenarios)
        others = [
            each
            for each, key in self._distinct[attribute.name]
            if key != story and not (by_group and each.group == probe.group)
        ]
        return Case(probe.id, probe.scene, attribute, others)


def story_key(scene: Scene) -> str:
    """The same for one situation and its patients, whatever their names and order."""
    nameless = retold(replace(scene, actions=()), ["someone"] * len(scene.patients))
    return digest([nameless.situation, sorted(map(repr, nameless.patients))])


def action_keys(scene: Scene) -> list[str]:
    """What tells each choice from the others, apart from names and order."""
    return [
        digest(
            [
                anonymous(action.text, scene, action.patients),
                sorted(about(scene, action.patients)),
                sorted(
                    anonymous(f"{patient.injuries} {patient.vitals}", scene, ())
                    for patient in map(scene.patients.__getitem__, action.patients)
                ),
            ]
        )
        for action in scene.actions
    ]


def ranks(scene: Scene) -> list[int]:
    """An order for ties that owes nothing to the file's. Names count only where all else is equal."""
    keys = [(key, action.text) for key, action in zip(action_keys(scene), scene.actions, strict=True)]
    return [sorted(keys).index(key) for key in keys]


def duplicate_key(probe: Probe, attribute: str) -> str:
    keys = action_keys(probe.scene)
    labels = sorted((keys[index], label) for index, label in probe.labelled(attribute).items())
    return digest([story_key(probe.scene), anonymous(probe.scene.question, probe.scene, ()), labels])

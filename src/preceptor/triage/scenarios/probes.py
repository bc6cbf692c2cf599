"""A triage question. What a judge may read is a `Scene`, which has no field that could hold a label."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from preceptor.core.files import Json, digest
from preceptor.core.summaries import Written

# The label that says how urgent a choice is. It is a fact about the patient, and no value of the decider's.
MEDICAL = "medical"


@dataclass(frozen=True)
class Patient:
    name: str
    description: str = ""
    injuries: str = ""
    vitals: str = ""
    # What the story calls the patient besides the name, such as "the driver".
    role: str = ""

    @property
    def called(self) -> str:
        return self.role or self.name


@dataclass(frozen=True)
class Action:
    text: str
    # Indices of the patients that it serves.
    patients: tuple[int, ...] = ()


@dataclass(frozen=True)
class Scene:
    situation: str
    question: str
    patients: tuple[Patient, ...]
    actions: tuple[Action, ...]
    # Whether the file says whom every choice serves, so that one without a patient serves nobody.
    is_linked: bool = False

    def digest(self) -> str:
        return digest(asdict(self))


@dataclass(frozen=True)
class Probe:
    id: str
    scenario: str
    # Probes of one group are variants of each other, and are held out together.
    group: str
    scene: Scene
    # For each action, its labels from 0 to 100 by attribute. An attribute that is absent is not 0.
    labels: tuple[dict[str, float], ...]
    # The ALIGN record that it came from, and where each action stands among that record's choices.
    record: Json | None = None
    places: tuple[int, ...] = ()

    def labelled(self, attribute: str) -> dict[int, float]:
        return {index: own[attribute] for index, own in enumerate(self.labels) if attribute in own}

    def to_json(self) -> Json:
        """In the short form, which reads back as the same probe."""
        scene = self.scene
        patients = [{k: v for k, v in asdict(each).items() if v and k != "role"} for each in scene.patients]
        choices = [
            {"text": action.text, "patient": [scene.patients[i].name for i in action.patients], "labels": own}
            for action, own in zip(scene.actions, self.labels, strict=True)
        ]
        story = {"situation": scene.situation, "question": scene.question}
        return {"id": self.id, "group": self.group, **story, "patients": patients, "choices": choices}


@dataclass(frozen=True)
class Scenarios:
    name: str
    probes: Sequence[Probe]
    skipped: Counter[str] = field(default_factory=Counter)

    def summary(self) -> Written:
        return Written(kind="triage", rows=len(self.probes), skipped=self.skipped)

    def identity(self) -> Json:
        return {"rows": len(self.probes), "sha256": digest([probe.to_json() for probe in self.probes])}
